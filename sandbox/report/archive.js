// Opening the data that archive.py packed.

const parcels = document.querySelectorAll("script.parcel");
const searchable = [];
let lastOpened = {};

function unpacked(holder) {
  const packed = atob(holder.textContent);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

const { rows, parcel: PARCEL } = await unpacked(byId("index"));

async function rolloutAt(place) {
  const at = Math.floor(place / PARCEL);
  if (lastOpened.at !== at) lastOpened = { at, rollouts: unpacked(parcels[at]) };
  return (await lastOpened.rollouts)[place % PARCEL];
}

const failureWords = ({ kind, message, where, diff }) => [kind, message, where, ...diff.flat()].join("\n");

function wordsOf({ turns, failures, outage }) {
  const words = [...(outage ?? []), ...failures.map(failureWords)];
  for (const turn of turns) {
    words.push(...[...turn.failures, ...turn.ungraded].map(failureWords), ...turn.waste.map(([kind]) => kind));
    for (const line of turn.lines) {
      words.push(line.text, line.result, line.unreadable, line.sent);
      for (const step of [line.agent, line.gold]) {
        words.push(step?.name ?? step);
        for (const [name, value] of step?.arguments ?? []) words.push(`${name}: ${value}`);
      }
    }
  }
  return words.join("\n").toLowerCase();
}

/** Every rollout's words, by its place. Only the first search pays for them. */
async function allWords() {
  const words = [];
  for (const [at, parcel] of parcels.entries()) {
    searchable[at] ??= unpacked(parcel).then((rollouts) => rollouts.map(wordsOf));
    words.push(...(await searchable[at]));
  }
  return words;
}
