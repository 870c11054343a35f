// Sending many pictures as references, a few at a time. Every file ends in exactly one of `outcomes`.

import { PATIENCE_MS, send } from "../core/api.js";

const AT_ONCE = 3;
const RETRY_PAUSES_MS = [1000, 2000, 4000, 8000];

const pause = (ms, signal) =>
  new Promise((resolve) => {
    setTimeout(resolve, ms);
    signal.addEventListener("abort", resolve, { once: true });
  });

const warnOnLeaving = (event) => event.preventDefault();

/** A job is `{file, path, species}`, and `revive` if it may bring back a deleted picture. */
export class Batch {
  outcomes = { added: [], known: [], relabelled: [], deleted: [], refused: [], skipped: [], unsent: [] };
  #waiting = [];
  #running = 0;
  #stopping = new AbortController();
  #abandoning = new AbortController();

  /** `onchange(record)` gets the reference where a job has just given one. */
  constructor(onchange) {
    this.onchange = onchange;
  }

  get left() {
    return this.#waiting.length + this.#running;
  }

  get stopped() {
    return this.#stopping.signal.aborted;
  }

  /** Jobs that have ended before are taken out of their outcome. */
  add(jobs, skipped = []) {
    const again = new Set(jobs);
    for (const [name, ended] of Object.entries(this.outcomes))
      this.outcomes[name] = ended.filter((job) => !again.has(job));
    this.outcomes.skipped = this.outcomes.skipped.concat(skipped);
    this.#waiting = this.#waiting.concat(jobs);
    if (this.stopped) this.#stopping = new AbortController();
    while (this.#running < AT_ONCE && this.#waiting.length) this.#work();
    this.onchange();
  }

  /** Pictures that are on their way arrive, so that the totals stay true. */
  stop() {
    this.#stopping.abort();
    this.outcomes.unsent = this.outcomes.unsent.concat(this.#waiting.splice(0));
    this.onchange();
  }

  abandon() {
    this.onchange = () => {};
    this.stop();
    this.#abandoning.abort();
    removeEventListener("beforeunload", warnOnLeaving);
  }

  async #work() {
    addEventListener("beforeunload", warnOnLeaving);
    this.#running++;
    const job = this.#waiting.shift();
    const { outcome, why, record } = await this.#outcomeOf(job);
    this.outcomes[outcome].push(Object.assign(job, { why }));
    this.#running--;
    if (this.#waiting.length) this.#work();
    if (!this.left) removeEventListener("beforeunload", warnOnLeaving);
    this.onchange(record);
  }

  async #outcomeOf(job) {
    try {
      const { status, body: record } = await this.#upload(job);
      if (record.relabelled)
        return { outcome: "relabelled", why: `It is filed as ${record.species}.`, record };
      return { outcome: status === 201 ? "added" : "known", record };
    } catch (error) {
      if (error.code === "deleted") return { outcome: "deleted" };
      const isPicturesFault = error.status >= 400 && error.status < 500 && !error.passing;
      if (error.unreached || error.code === "storage_full") this.stop(); // the others would fare no better
      return { outcome: isPicturesFault ? "refused" : "unsent", why: error.message };
    }
  }

  async #upload({ file, path, species, revive = false }) {
    const form = { species, revive, image: new File([file], path) };
    const { signal: stopping } = this.#stopping;
    for (let attempt = 0; ; attempt++) {
      try {
        return await send("POST", "admin/references", {
          form,
          signal: this.#abandoning.signal,
          patienceMs: PATIENCE_MS.heavy,
        });
      } catch (error) {
        if (!error.passing || attempt === RETRY_PAUSES_MS.length || stopping.aborted) throw error;
        await pause(RETRY_PAUSES_MS[attempt], stopping);
        if (stopping.aborted) throw error;
      }
    }
  }
}
