BEGIN TRANSACTION;
CREATE TABLE "rollouts" (
   "position" INTEGER,
   "noise" TEXT,
   "trial" INTEGER,
   "episode" TEXT,
   "passed" INTEGER,
   "prompt_tokens" INTEGER,
   "completion_tokens" INTEGER,
   "outage" TEXT,
   "outage_message" TEXT,
   "fingerprint" TEXT,
   "verdict" TEXT,
   "counts" TEXT,
   "transcript" TEXT,
   "gold" TEXT,
   "tools" TEXT,
   "new_conversations" TEXT,
   PRIMARY KEY ("position", "noise", "trial")
);
INSERT INTO "rollouts" VALUES(1,'clean',1,'w1',0,10,1,'cut_off','the token limit ended the reply: "I will"','76033637fad26d07','{"episode":"w1","passed":false,"failures":[[1,"outage","cut_off: the token limit ended the reply: \"I will\""]],"turns":[],"total_turns":1,"progress":0.0,"questions":0,"questions_on_target":0,"suite":"words","labels":{"app":["tally"]}}','{"corrected_names":0,"gold_calls":1,"filled":0,"call_turns":1,"called":0,"ast":0,"executed_turns":1,"sound":0}','[[0,{"role":"system","content":"It is Tuesday, 2031-03-04 09:00 (UTC). You help the user through the tools on offer. Look things up rather than guess, ask when something is missing, and change only what you are asked to."}],[0,{"role":"user","content":"Write w1"}]]','[[[["add_mark",{"word":"w1"}]],"Done."]]','[[1]]','[]');
INSERT INTO "rollouts" VALUES(0,'clean',1,'w0',1,20,2,NULL,NULL,'fcb68eef8229cdd4','{"episode":"w0","passed":true,"failures":[],"turns":[[[],null,true,null]],"total_turns":1,"progress":1.0,"questions":0,"questions_on_target":0,"suite":"words","labels":{"app":["tally"]}}','{"corrected_names":0,"named":1,"invented":0,"missed":0,"identified":1,"gold_calls":1,"filled":1,"call_turns":1,"called":1,"ast":1,"executed_turns":1,"sound":1}','[[0,{"role":"system","content":"It is Tuesday, 2031-03-04 09:00 (UTC). You help the user through the tools on offer. Look things up rather than guess, ask when something is missing, and change only what you are asked to."}],[0,{"role":"user","content":"Write w0"}],[0,{"role":"assistant","content":null,"tool_calls":[{"id":"a","type":"function","function":{"name":"add_mark","arguments":"{\"word\": \"w0\"}"}}]}],[0,{"role":"tool","tool_call_id":"a","content":"{\"id\":\"mark_2\",\"word\":\"w0\"}"}],[0,{"role":"assistant","content":"Done."}]]','[[[["add_mark",{"word":"w0"}]],"Done."]]','[[1]]','[]');
CREATE TABLE "run" (
   "format" INTEGER,
   "name" TEXT,
   "settings" TEXT,
   "planned" INTEGER
);
INSERT INTO "run" VALUES(1,'m','{"episodes":"words","selection":"2 episodes (ids f3ce2fc9)","model":"m","base_url":"http://127.0.0.1:36875/v1","request":{},"reward":"outcome","rules":"official","noise":["clean"],"faults":0.0,"distractors":0,"stop_on_failure":false,"seed":0,"trials":1,"mode":null,"snapshots":false}',2);
CREATE TABLE "tools" (
   "id" INTEGER PRIMARY KEY,
   "schema" TEXT
);
INSERT INTO "tools" VALUES(1,'{"type":"function","function":{"name":"add_mark","description":"Write a word down.","parameters":{"additionalProperties":false,"properties":{"word":{"type":"string"}},"required":["word"],"type":"object"}}}');
COMMIT;
