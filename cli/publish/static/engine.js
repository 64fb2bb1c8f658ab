// The published site's way to a page: one request at a time, to a worker that can be ended and started again.

// Milliseconds that unwanted work may take to finish: a quick answer is cheaper than a new worker.
const LINGER = 1200;

const megabytes = (bytes) => (bytes / 1e6).toFixed(1);

// Whether this edition's service worker, and not just an earlier one, has stored the pages.
async function isActive({ installing, waiting, active }) {
  const worker = installing ?? waiting ?? active;
  while (worker.state !== "activated" && worker.state !== "redundant") {
    await new Promise((resolve) => worker.addEventListener("statechange", resolve, { once: true }));
  }
  return worker.state === "activated";
}

export class Engine {
  ready = false;
  #status; #worker; #running; #waiting = []; #kept; #preparing; #offline;

  constructor(status) {
    this.#status = status;
    this.#start(odds.first);
  }

  // Calls `show` with each frame, and is settled after the last.
  ask(request, signal, show) {
    return new Promise((resolve, reject) => {
      const job = { request, signal, show, resolve, reject };
      this.#waiting.push(job);
      signal.addEventListener("abort", () => {
        reject(signal.reason);
        this.#waiting = this.#waiting.filter((other) => other !== job);
        setTimeout(() => this.#running === job && this.#start(), signal.reason === "stopped" ? 0 : LINGER);
      });
      if (!this.#worker) this.#start();
      this.#next();
    });
  }

  #start(hired = odds.hire(false)) {
    this.#end();
    this.#status.loading("Loading the engine");
    this.#worker = hired.worker;
    hired.hear = (frame) => hired.worker === this.#worker && this.#hear(frame);
    if (hired.last) hired.hear(hired.last);
  }

  #end() {
    this.#worker?.terminate();
    this.#worker = this.#running = null;
    this.ready = false;
    document.documentElement.dataset.engine = "loading";
  }

  #next() {
    if (!this.ready || this.#running || !this.#waiting.length) return;
    this.#running = this.#waiting.shift();
    this.#worker.postMessage({ request: this.#running.request });
  }

  #hear(frame) {
    const job = this.#running;
    if (frame.kind === "downloading") {
      const words = `Loading the engine: ${megabytes(frame.loaded)} of ${megabytes(frame.total)} MB`;
      return this.#status.loading(words, frame.loaded / frame.total);
    }
    if (frame.kind === "starting") return this.#status.loading(frame.text);
    this.#status.loading("");
    if (frame.kind === "failed") return this.#fail(new Error(`The engine ${this.ready ? "stopped" : "could not start"}: ${frame.text}.`));
    if (frame.kind === "ready") {
      this.ready = true;
      document.documentElement.dataset.engine = "ready";
      this.#kept = frame;
    } else if (!job.signal.aborted) job.show(frame);
    if (frame.kind === "page") {
      this.#running = null;
      job.resolve();
    }
    this.#next();
    if (!this.#running) this.#keepForOffline();
  }

  #fail(error) {
    const jobs = [this.#running, ...this.#waiting].filter(Boolean);
    this.#end();
    this.#waiting = [];
    document.documentElement.dataset.engine = "failed";
    for (const job of jobs) job.reject(error);
    if (!jobs.length) this.#status.loading(error.message, null);
  }

  // Only once the first answer is given; and by a second worker, so that the first is free for the next.
  #keepForOffline() {
    const { whole, storing } = this.#kept ?? {};
    this.#kept = null;
    // With the edition in its address, a host's cache cannot pass off the old one as the new.
    const script = `${odds.root}offline.js?${odds.site.edition}`;
    this.#offline ??= navigator.serviceWorker?.register(script, { updateViaCache: "none" }).then(isActive, () => false);
    const note = async () => (await this.#offline) && (document.documentElement.dataset.offline = "ready");
    if (whole) return note();
    if (!storing || this.#preparing) return;
    this.#preparing = odds.hire(true, (frame) => {
      if (frame.kind !== "ready" && frame.kind !== "failed") return;
      this.#preparing.worker.terminate();
      this.#preparing = null;
      if (frame.whole) note();
    });
  }
}
