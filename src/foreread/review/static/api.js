// Calls to the service. An ended session is renewed in place, so unsaved text stays on the page.

import { logIn } from "./login.js";

export const HEADERS = { "x-foreread": "1" };

export async function call(method, path, body) {
  const headers = { ...HEADERS, ...(body && { "content-type": "application/json" }) };
  const response = await fetch(`api${path}`, { method, headers, body: body && JSON.stringify(body) })
    .catch(() => Promise.reject(new Error("The service cannot be reached.")));
  if (response.status === 401 && !["/login", "/me/password"].includes(path)) {
    await logIn();
    return call(method, path, body);
  }
  return answer(response.status, await response.text());
}

function answer(status, text) {
  let value = null;
  try {
    value = JSON.parse(text);
  } catch {
    // A proxy's error page, or no content.
  }
  if (status >= 200 && status < 300) return value;
  throw Object.assign(new Error(value?.detail ?? `The service answered ${status}.`), { status });
}

export const query = (values) => `?${new URLSearchParams(values)}`;

// `files` are [file, name] pairs. Only XMLHttpRequest reports an upload's progress.
export async function upload(path, files, onprogress = () => {}) {
  const body = new FormData();
  for (const [file, name] of files) body.append("files", file, name);
  const request = new XMLHttpRequest();
  request.open("POST", `api${path}`);
  for (const pair of Object.entries(HEADERS)) request.setRequestHeader(...pair);
  request.upload.onprogress = (event) => onprogress(event.loaded / event.total);
  await new Promise((resolve, reject) => {
    request.onload = resolve;
    request.onerror = () => reject(new Error("The upload was cut off, or is too large."));
    request.send(body);
  });
  return answer(request.status, request.responseText);
}

// Repeats `work` until `signal` ends it. `work` says how many milliseconds to wait.
export async function poll(signal, work) {
  while (!signal.aborted) {
    const wait = await work().catch(() => 3000);
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}
