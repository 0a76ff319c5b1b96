// Stands in for the script that Tauri puts in its web view, and talks to browser_host.rs.
const listeners = new Map();
let lastListener = 0;

async function invoke(command, args) {
  if (command === "plugin:event|listen") {
    listeners.set(++lastListener, args.handler);
    return lastListener;
  }
  if (command === "plugin:event|unlisten") return listeners.delete(args.eventId);
  const body = JSON.stringify(args.call);
  const response = await fetch(`http://ipc.localhost/${command}`, { method: "POST", body });
  if (!response.ok) throw await response.json();
  return response.json();
}

async function passEventsOn() {
  for (;;) {
    const payload = await (await fetch("http://ipc.localhost/event")).json();
    for (const listener of listeners.values()) listener({ payload });
  }
}

window.__TAURI_INTERNALS__ = {
  invoke,
  transformCallback: (callback) => callback,
  convertFileSrc: (path, scheme) => `http://${scheme}.localhost/${encodeURIComponent(path)}`,
};
window.__TAURI_EVENT_PLUGIN_INTERNALS__ = { unregisterListener() {} };
passEventsOn();
