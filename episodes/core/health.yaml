format: 1
id: health-water-correction
apps: [health]
world: phone
turns:
  - user: log 500 ml of water
    gold:
      - {call: log_health_metric, with: {metric: water, amount: 500, unit: ml}}
    reply: Logged. That makes 1,150 ml today.
  - user: oops, that bottle is only 330
    gold:
      - {call: log_health_metric, with: {metric: water, amount: 980, unit: ml, replace: true}}
    reply: Corrected. You're at 980 ml today.
  - user: How many ml am I short of my goal?
    gold:
      - {call: get_health_summary, with: {metric: water, start: 2031-03-04}, as: water}
    answer: {$value: 1020, from: water.goal}
    reply: You have 1020 ml to go.
  - user: Raise my step goal by 1500 while you're there.
    gold:
      - {call: get_health_summary, with: {metric: steps}, as: steps}
      - {call: set_health_goal, with: {metric: steps, amount: {$value: 9500, from: steps.goal}, unit: steps}}
    reply: Your goal is now 9,500 steps a day.
---
format: 1
id: health-morning-vitamins
apps: [health, clock]
world: phone
turns:
  - user: Just took whichever vitamin I hadn't logged yet today. Log it.
    gold:
      - {call: list_medications, as: medications}
      - {call: log_medication_dose, with: {medication_id: {$ref: medications.items.3.id}}}
    reply: That was vitamin D. It's logged.
  - user: Remind me to take that one every day at 7:30am.
    gold:
      - call: add_reminder
        with: {title: {$text: Take vitamin D, has: [vitamin D], lacks: [B12]}, due: 2031-03-05T07:30, repeat: daily}
    reply: I'll remind you daily at 7:30, starting tomorrow.
  - user: This morning's ibuprofen is a mistake, I never took it.
    gold:
      - {call: delete_health_record, with: {record_id: {$ref: medications.items.1.latest_doses.0.id}}}
    reply: I deleted the 8:25 dose.
---
format: 1
id: health-new-prescription
apps: [health]
world: phone
turns:
  - user: The doctor put me on loratadine. Add it to my meds.
    exchange: mQsA
    withhold:
      - {slot: dose, value: 5, say: 5 mg, asks: [dose, mg, strength, much], question: What is the dose?}
      - {slot: per_day, value: 2, say: Twice a day., asks: [often, times, day], question: How often do you take it?}
    gold:
      - {call: save_medication, with: {name: Loratadine, dose: {$slot: dose}, unit: mg, per_day: {$slot: per_day}}, as: new}
    reply: Loratadine is added, 5 mg twice a day.
  - user: It replaces the one I took last night, so mark that as stopped.
    gold:
      - {call: list_medications, as: medications}
      - {call: save_medication, with: {name: {$ref: medications.items.0.name}, active: false}}
    reply: Cetirizine is marked as stopped.
  - user: I had the first of the new ones at 10:15 this morning, log that.
    gold:
      - {call: log_medication_dose, with: {medication_id: {$ref: new.id}, taken: 2031-03-04T10:15}}
    reply: Logged for 10:15.
---
format: 1
id: health-runs-for-samir
apps: [health, contacts, messages]
world: phone
turns:
  - user: Saturday's walk was really Sam's, delete it. And log my run this morning, 6.5 km in 41 min.
    gold:
      - {call: list_workouts, as: workouts}
      - {call: delete_health_record, with: {record_id: {$ref: workouts.items.2.id}}}
      - {call: log_workout, with: {activity: run, minutes: 41, km: 6.5}}
    reply: The walk is gone, and today's run is logged.
  - user: How many km have I run in March?
    gold:
      - {call: list_workouts, with: {activity: run, start: 2031-03-01}, as: runs}
    answer: {$value: 19.8, from: runs}
    reply: You've run 19.8 km so far.
  - user: Text my brother the exact number, he won't believe it.
    gold:
      - {call: find_contacts, with: {query: brother}, as: brother}
      - call: send_message
        with: {to: {$ref: brother.items.0.phone}, text: {$text: I've run 19.8 km so far in March!, has: [19.8]}}
    reply: Sent to Samir.
