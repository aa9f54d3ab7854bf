import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, assertDone, COMMANDS, integer, point, product, setup } from "./setup.ts";

const codesOf = (points) => points.map(({ code }) => code);

test("without a specification a switch works and a number is never guessed", async () => {
  const { send, status, cloud, mine } = await setup();
  cloud.refuse(28841101, { on: "/specification", times: Infinity });
  const read = await status(mine.thermostat);
  assert.deepEqual(point(read.status, "temp_set"), {
    code: "temp_set",
    raw: 200,
  });
  assert.equal(read.settable, undefined);
  for (
    const [code, value] of [
      ["temp_set", "22"],
      ["temp_set", 1],
      ["mode", "2"],
      ["x", "on"],
    ]
  ) {
    const { error } = await send(mine.thermostat, code, value);
    assert.match(
      error,
      /without the device's specification.*not subscribed.*Nothing was sent/,
    );
  }
  assert.match(
    (await send(mine.thermostat, "factory_reset", "true")).error,
    /cannot be set/,
  );
  assert.match(
    (await send(mine.lock, "check_code_set", "abcd")).error,
    /cannot be set/,
  );
  assert.doesNotMatch(JSON.stringify(await status(mine.lock)), /check_code_set/);
  assert.equal(cloud.requestsTo(COMMANDS).length, 0);

  assertDone(await send(mine.thermostat, "switch", "off"));
  assertDone(await send(mine.thermostat, "mode", "Eco"));
  cloud.recover();
  assertDone(await send(mine.thermostat, "temp_set", "22"));
});

test("an empty specification with no thing model counts as none", async () => {
  const { send, cloud, mine } = await setup();
  cloud.refuse(28841101, { on: "/model" });
  cloud.fail({
    on: "/specification",
    reply: answer({ functions: [], status: [] }),
  });
  assert.match(
    (await send(mine.thermostat, "temp_set", "22")).error,
    /Tuya has none/,
  );
  assertDone(await send(mine.thermostat, "switch", "off"));
});

test("what only its name would withhold stays out of reach while the name cannot be read", async () => {
  const functions = {
    switch: { type: "Boolean" },
    resume: { type: "Boolean", name: "恢复出厂设置" },
    resfacset: { type: "Enum", name: "Factory reset", values: { range: ["no", "yes"] } },
    setting_code: { ...integer({ min: 0, max: 9999 }), name: "参数密码" },
    change_pd: { type: "String", name: "修改密码" },
    temp_current: integer({ min: 0, max: 100 }),
  };
  const values = {
    switch: false,
    resume: false,
    resfacset: "no",
    setting_code: 4821,
    change_pd: "swordfish",
    temp_current: 20,
  };
  for (const reply of [404, answer({ functions: [], status: [] })]) {
    const { call, send, status, cloud } = await setup();
    const kettle = cloud.addDevice("uid1", { product: product(functions, values, "bh") });
    cloud.fail({ on: "/specification", reply, times: Infinity });
    cloud.refuse(28841101, { on: "/model", times: Infinity });

    const read = await status(kettle);
    assert.deepEqual(codesOf(read.status), ["switch", "resume", "temp_current"]);
    assert.match(read.note, /some readings are left out/);
    assert.doesNotMatch(JSON.stringify(await call("list_devices")), /\b4821\b|swordfish/);
    for (const code of ["resume", "resfacset", "change_pd"]) {
      const { error } = await send(kettle, code, "yes");
      assert.match(error, /without the device's specification/, code);
    }
    assert.deepEqual(kettle.status, values);
    assertDone(await send(kettle, "switch", "on"));
  }
});

test("a point that a correction leaves out stays out without a specification", async () => {
  const made = product({ switch: { type: "Boolean" } }, { switch: false, extra: true }, "bh");
  const ignore = { ignore: true };
  const { send, control, status, cloud } = await setup({
    corrections: { [made.id]: { switch: ignore, extra: ignore } },
  });
  const kettle = cloud.addDevice("uid1", { product: made });
  cloud.refuse(28841101, { on: "/specification", times: Infinity });
  assert.equal((await status(kettle)).status, undefined);
  assert.match((await send(kettle, "switch", "on")).error, /cannot be set/);
  assert.ok((await control(kettle.id, { power: true })).error);
  assert.equal(cloud.requestsTo(COMMANDS).length, 0);

  cloud.recover();
  assert.equal((await status(kettle)).status, undefined, "nor where the specification omits it");
});

test("a password that a known product keeps under a common code is never shown", async () => {
  const functions = { switch: { type: "Boolean" }, temp_set: integer({ min: 0, max: 9999 }) };
  const made = product(functions, { switch: false, temp_set: 4821 }, "rs");
  const { status, cloud } = await setup();
  const heatPump = cloud.addDevice("uid1", { product: { ...made, id: "5oc9wmac3bbidekc" } });
  cloud.refuse(28841101, { on: "/specification", times: Infinity });
  assert.deepEqual(codesOf((await status(heatPump)).status), ["switch"]);

  cloud.recover();
  assert.deepEqual(codesOf((await status(heatPump)).status), ["switch"]);
});
