// The service worker, which lets the page open without a signal.

import { toast } from "../core/notices.js";

const SCRIPT = "service-worker.js";

export function installWorker() {
  const workers = navigator.serviceWorker; // only on HTTPS and localhost
  if (!workers) return;
  if (workers.controller) {
    workers.oncontrollerchange = () =>
      toast("This page has a new version.", () => location.reload(), "Reload");
  }
  const policy = globalThis.trustedTypes?.createPolicy("worker", { createScriptURL: () => SCRIPT });
  workers.register(policy?.createScriptURL("") ?? SCRIPT).catch(() => {}); // the page works without it
}
