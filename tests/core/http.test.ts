import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { Http } from "@agentkit/core";
import { Simulator } from "@agentkit/core/testing";

class Echo extends Simulator {
  respond({ url, text, headers }) {
    return Response.json({ query: url.search, text, length: headers.get("content-length") });
  }
}

async function setUp(t, options) {
  const simulator = new Echo();
  const { url, close } = await simulator.listen();
  t.after(close);
  const http = new Http("Echo", options);
  return { simulator, send: (request) => http.send({ url, ...request }) };
}

const waiting = (value) => () =>
  new Response("", { status: 429, headers: { "retry-after": value } });

test("fields stay text, and a write has a length even when it has no body", async (t) => {
  const { send } = await setUp(t);
  const { json } = await send({
    method: "POST",
    query: { q: "a&b=é +", n: ["1", "2"], no: undefined },
  });
  assert.deepEqual(json, { query: "?q=a%26b%3D%C3%A9+%2B&n=1&n=2", text: "{}", length: "2" });
});

test("a read is retried twice, then reported", async (t) => {
  const { simulator, send } = await setUp(t);
  simulator.fail({ reply: 503 });
  simulator.fail({ reply: "reset" });
  assert.equal((await send()).status, 200);
  simulator.fail({ reply: 500, times: 3 });
  assert.equal((await send()).status, 500);
  simulator.fail({ reply: "reset", times: 9 });
  await assert.rejects(send(), { code: "unavailable" });
});

for (const reply of [500, "reset", "hang"]) {
  test(`a write that meets ${reply} on a reused connection is sent once`, async (t) => {
    const { simulator, send } = await setUp(t, { timeoutMs: 1000 });
    const writes = [{ method: "POST", json: { a: 1 } }, { method: "POST" }, { method: "PUT" }];
    for (const write of writes) {
      await send();
      simulator.fail({ on: write.method, reply });
      await assert.rejects(send(write), { code: "outcome_unknown" });
    }
    assert.equal(simulator.requestsTo(/^P/).length, writes.length);
  });
}

test("only Deno is given a write as a Blob, which some releases of Node never free", async (t) => {
  const bodies = [];
  const spy = (url, init) => {
    bodies.push(init.body);
    return fetch(url, init);
  };
  const { send } = await setUp(t, { fetch: spy });
  for (const body of ["é", new TextEncoder().encode("é")]) {
    const { json } = await send({ method: "POST", body });
    assert.deepEqual([json.text, json.length], ["é", "2"]);
    assert.equal(bodies.at(-1) instanceof Blob, "Deno" in globalThis);
  }
});

test("a short Retry-After is honoured, also for a write; a long one is returned", async (t) => {
  const { simulator, send } = await setUp(t);
  simulator.fail({ reply: waiting("0") });
  assert.equal((await send({ method: "POST" })).status, 200);
  simulator.fail({ reply: waiting("60") });
  assert.equal((await send()).retryAfterMs, 60_000);
  simulator.fail({ reply: waiting(new Date(Date.now() + 3_600_000).toUTCString()) });
  assert.ok((await send()).retryAfterMs > 3_000_000);
  assert.equal(simulator.requests.length, 4);
});

test("an abort rejects with its reason, a large body is refused, a redirect is not followed", async (t) => {
  const { simulator, send } = await setUp(t);
  await assert.rejects(send({ maxBytes: 5 }), { code: "reply_too_large" });
  simulator.fail({
    reply: () => new Response(null, { status: 302, headers: { location: "/moved" } }),
  });
  assert.equal((await send()).status, 302);

  const controller = new AbortController();
  simulator.fail({ on: () => (controller.abort(new Error("gone")), true), reply: "hang" });
  await assert.rejects(send({ signal: controller.signal }), /gone/);
});

test("a header that cannot be sent is named, and its value is not", async (t) => {
  const { send } = await setUp(t);
  const error = await send({ headers: { authorization: "top\nsecret" } }).catch((error) => error);
  assert.equal(error.code, "invalid_header");
  assert.doesNotMatch(inspect(error), /secret/);
});
