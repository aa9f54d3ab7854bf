import assert from "node:assert/strict";
import { test } from "node:test";
import { seeded } from "../support/random.ts";
import { assertDone, COMMANDS, integer, point, product, setup } from "./setup.ts";

test("the model reads and writes degrees while the wire carries tenths", async () => {
  const { send, status, cloud, mine } = await setup();
  assertDone(await send(mine.thermostat, "temp_set", "22"));
  assert.equal(
    cloud.requestsTo(COMMANDS)[0].text,
    '{"commands":[{"code":"temp_set","value":220}]}',
  );
  mine.thermostat.status.fault = 6;
  assert.deepEqual(await status(mine.thermostat), {
    ...{
      id: mine.thermostat.id,
      name: "Thermostat",
      category: "wk",
      kind: "thermostat",
    },
    online: true,
    status: [
      { code: "switch", value: true },
      { code: "mode", value: "auto" },
      { code: "temp_set", value: 22, unit: "°C" },
      { code: "temp_current", value: 19.5, unit: "°C" },
      { code: "fault", value: ["low_battery", "bit_2"] },
    ],
    settable: [
      { code: "switch", type: "boolean" },
      { code: "mode", type: "enum", choices: ["auto", "manual", "eco"] },
      {
        code: "temp_set",
        type: "number",
        min: 5,
        max: 35,
        step: 0.5,
        unit: "°C",
      },
    ],
  });
});

test("values are taken as people and models write them", async () => {
  const { send, mine } = await setup();
  const spellings = [
    ["temp_set", 215, [
      21.5,
      " 21.5 ",
      "21,5",
      "21.50",
      "21.5 °C",
      "21.5℃",
      "21.5c",
      "21.5°",
    ]],
    ["temp_set", 220, [22, "22 degrees", "22 degrees Celsius"]],
    ["switch", false, [false, "false", "Off", " NO ", 0]],
    ["switch", true, [true, "TRUE", "on", "1"]],
    [" Mode ", "eco", ["eco", " ECO\r\n"]],
  ];
  for (const [code, wire, values] of spellings) {
    for (const value of values) {
      const name = code.trim().toLowerCase();
      mine.thermostat.status[name] = null;
      assertDone(await send(mine.thermostat, code, value), String(value));
      assert.equal(mine.thermostat.status[name], wire);
    }
  }
});

test("a refused value sends nothing and lists what is allowed", async () => {
  const { send, call, cloud, mine } = await setup();
  const bad = [
    "220",
    "4.5",
    "22.3",
    "22.51",
    "22 °F",
    "22%",
    "warm",
    "",
    "0x16",
    "2e1",
    "2.2.0",
  ];
  for (const value of [...bad, true, "9".repeat(100_000)]) {
    const { error } = await send(mine.thermostat, "temp_set", value);
    assert.match(
      error,
      /^temp_set takes a number from 5 to 35 °C in steps of 0.5, not/,
    );
    assert.ok(error.length < 300);
  }
  assert.match(
    (await send(mine.light, "bright_value_v2", "50%")).error,
    /from 10 to 1000/,
  );
  assert.match(
    (await send(mine.plug, "countdown_1", "1,000")).error,
    /from 0 to 86400 s/,
  );
  assert.match(
    (await send(mine.plug, "countdown_1", "5 min")).error,
    /from 0 to 86400 s/,
  );
  assert.match(
    (await send(mine.thermostat, "mode", "cool")).error,
    /one of auto, manual, eco/,
  );
  assert.match(
    (await send(mine.thermostat, "switch", "2")).error,
    /true or false/,
  );
  assert.match(
    (await send(mine.thermostat, "temp_current", 20)).error,
    /switch, mode, temp_set\./,
  );
  assert.match(
    (await send(mine.sensor, "constructor", "1")).error,
    /nothing can/,
  );

  const batch = (...values) =>
    call("send_commands", {
      device_id: mine.thermostat.id,
      commands: values.map((value) => ({ code: "temp_set", value })),
    });
  assert.match((await batch("20", "99")).error, /from 5 to 35/);
  assert.match((await batch("20", "21")).error, /two values/);
  assert.match((await batch()).error, /Invalid arguments/);
  assert.match((await batch(undefined)).error, /value: required/);
  assert.match(
    (await batch(...Array(51).fill("20"))).error,
    /1 to 50 commands/,
  );
  assert.equal(cloud.requestsTo(COMMANDS).length, 0);
});

test("a plus sign is refused, since it could mean more, except on an offset", async () => {
  const { send, cloud, mine } = await setup();
  assert.match((await send(mine.thermostat, "temp_set", "+10")).error, /could mean that much more/);
  assert.equal(mine.thermostat.status.temp_set, 200);
  const offset = product({ temp_correction: integer({ min: -9, max: 9 }) });
  assertDone(await send(cloud.addDevice("uid1", { product: offset }), "temp_correction", "+2"));
});

test("an enum of digits stays text, and signs keep choices apart", async () => {
  const { send, status, cloud } = await setup();
  const level = {
    type: "Enum",
    values: { range: ["-1", "1", "2", "power_on"] },
  };
  const note = { type: "String", values: { maxlen: "4" } };
  const device = cloud.addDevice("uid1", {
    product: product({ level, note }, { level: 2 }),
  });
  assert.deepEqual((await status(device)).status, [{
    code: "level",
    value: "2",
  }]);
  for (
    const [value, wire] of [[1, "1"], ["-1", "-1"], ["Power On", "power_on"]]
  ) {
    await send(device, "level", value);
    assert.equal(device.status.level, wire);
  }
  assert.match((await send(device, "level", "-2")).error, /one of/);
  await send(device, "note", ' "A ');
  assert.equal(device.status.note, ' "A ');
  assert.match(
    (await send(device, "note", "12345")).error,
    /at most 4 characters/,
  );
});

test("a colour is checked field by field and travels as a JSON string", async () => {
  const { send, status, cloud, mine } = await setup();
  for (const value of ['{"v":3,"H":"120","s":2}', { h: 120, s: 2, v: 3 }]) {
    assertDone(await send(mine.light, "colour_data_v2", value));
    assert.equal(
      cloud.requests.at(-1).json.commands[0].value,
      '{"h":120,"s":2,"v":3}',
    );
  }
  const read = await status(mine.light);
  assert.deepEqual(point(read.status, "colour_data_v2").value, {
    h: 120,
    s: 2,
    v: 3,
  });
  assert.equal(point(read.settable, "colour_data_v2").fields[0].max, 360);
  for (
    const value of ["red", { h: 361, s: 0, v: 0 }, { h: 1 }, {
      h: 1,
      s: 1,
      x: 1,
    }, "null"]
  ) {
    const { error } = await send(mine.light, "colour_data_v2", value);
    assert.match(error, /JSON with h \(a number from 0 to 360/);
  }
});

test("every value on a step goes to the wire and back exactly, and none between", async () => {
  const { tuya, cloud } = await setup();
  const random = seeded(4);
  for (let run = 0; run < 60; run++) {
    const [scale, step, min] = [
      random.int(0, 4),
      random.pick([1, 2, 5, 10]),
      random.int(-999, 999),
    ];
    const level = integer({ min, max: min + step * 5000, scale, step });
    const device = cloud.addDevice("uid1", { product: product({ level }) });
    const raw = min + step * random.int(0, 4999);
    const set = (value) => tuya.sendCommands("user-1", device.id, [{ code: "level", value }]);
    const written = (raw / 10 ** scale).toFixed(scale);
    await set(written);
    assert.equal(device.status.level, raw);
    assert.equal(
      (await tuya.getDevice("user-1", device.id)).status[0].value,
      Number(written),
    );
    await assert.rejects(set((raw + step / 2) / 10 ** scale), {
      code: "unsupported_value",
    });
    cloud.devices.delete(device.id);
  }
});

test("a read tolerates values and specifications that break their own rules", async () => {
  const { status, send, cloud } = await setup();
  const device = cloud.addDevice("uid1", {
    product: product({
      high: integer({ min: "0", max: "10", scale: "1" }),
      mode: { type: "Enum", values: { range: ["a"] } },
      vague: { type: "Integer", values: null },
      colour: { type: "Json" },
      on: { type: "Boolean" },
      empty: integer({ min: 0, max: 1 }),
    }, {
      high: "999",
      mode: "z",
      vague: 220,
      colour: "{",
      on: "true",
      empty: null,
      extra: 7,
    }),
  });
  const read = await status(device);
  assert.deepEqual(read.status, [
    { code: "high", value: 99.9 },
    { code: "mode", value: "z" },
    { code: "vague", raw: 220 },
    { code: "on", value: true },
    { code: "extra", raw: 7 },
  ]);
  assert.match(read.note, /raw has an unknown scale/);
  assert.match((await send(device, "vague", "22")).error, /cannot be set/);
});

test("a correction mends one product in both directions", async () => {
  const corrections = {
    "sample-thermostat": { temp_set: { divisor: 2, min: 10, step: 1 } },
  };
  const { send, status, mine } = await setup({ corrections });
  await send(mine.thermostat, "temp_set", "26.5");
  assert.equal(mine.thermostat.status.temp_set, 53);
  const read = await status(mine.thermostat);
  assert.equal(point(read.status, "temp_set").value, 26.5);
  assert.equal(point(read.status, "temp_current").value, 19.5);
  assert.equal(point(read.settable, "temp_set").min, 5);
});

test("the model sees no key, address, position or raw lock data", async () => {
  const { call, status, cloud, mine } = await setup();
  const text = { type: "String" };
  const tracker = cloud.addDevice("uid1", {
    product: product({
      ...{
        ip_addr: text,
        gps_position: text,
        info: text,
        where: text,
        report: text,
      },
      ...{
        latitude: integer({ min: 0, max: 9e8 }),
        gps_switch: { type: "Boolean" },
      },
    }, {
      ...{
        ip_addr: "fe80::1",
        gps_position: "gcpuz",
        info: "at 10.0.0.9",
        latitude: 514779,
      },
      ...{
        where: "51.4779, -0.0015",
        report: '{"lat":51}',
        gps_switch: true,
        blob: "QUJDRA==",
      },
    }),
  });
  const safe = cloud.addDevice("uid1", {
    product: product({ log: text }, { log: "4711" }, "ms"),
  });
  assert.deepEqual((await status(tracker)).status, [{
    code: "gps_switch",
    value: true,
  }]);
  assert.equal((await status(safe)).status, undefined);
  const seen = JSON.stringify([
    await call("list_devices"),
    await status(mine.lock),
  ]);
  assert.doesNotMatch(
    seen,
    /local.key|203\.0\.113|51\.4779|0\.0015|ODY3|check_code|factory/,
  );
});

test("only the client's raw calls reach factory_reset, raw points and private fields", async () => {
  const { send, tuya, cloud, mine } = await setup();
  for (const code of ["factory_reset", " Factory Reset "]) {
    assert.match(
      (await send(mine.thermostat, code, "true")).error,
      /cannot be set/,
    );
  }
  assert.match(
    (await send(mine.lock, "check_code_set", "AAAA")).error,
    /cannot be set/,
  );
  assert.equal(cloud.requestsTo(COMMANDS).length, 0);

  await tuya.sendRawCommands("user-1", mine.lock.id, [{
    code: "check_code_set",
    value: "AAAA",
  }]);
  assert.equal(mine.lock.status.check_code_set, "AAAA");
  assert.equal(
    (await tuya.listRawDevices("user-1"))[0].local_key,
    `local-key-${mine.light.id}`,
  );
});

test("a maker's own reset or secret is withheld by its name, whatever its code", async () => {
  const { send, status, cloud } = await setup();
  const toggle = (name) => ({ type: "Boolean", name });
  const text = (name) => ({ type: "String", name });
  const number = (name) => ({ ...integer({ min: 0, max: 9999 }), name });
  const withheld = {
    resume: toggle("恢复出厂设置"),
    init: toggle("Factory Reset"),
    rd_set: toggle("恢复默认设置"),
    card: toggle("存储格式化"),
    forget: toggle("WiFi重置"),
    rest_device: toggle("设备复位"),
    reset: toggle(""),
    setting_code: number("参数密码"),
    delete_psw: number(""),
    contact: text("存储电话号码"),
    ipc_show_mac: text(""),
  };
  const shown = {
    filter_reset: toggle("滤芯复位"),
    needs_code: toggle("密码开关"),
    Pw_A: number("A相有功功率"),
    card_state: number("格式化状态"),
    unlock_temporary: number("临时密码解锁"),
    TimeFormat: toggle("Time Format Switch"),
  };
  const functions = { ...withheld, ...shown };
  const samples = { Boolean: false, Integer: 0, String: "0" };
  const values = Object.entries(functions).map(([code, { type }]) => [code, samples[type]]);
  for (const isThingModel of [true, false]) {
    const made = { ...product(functions, Object.fromEntries(values), "bh"), isThingModel };
    const device = cloud.addDevice("uid1", { product: made });
    assert.deepEqual((await status(device)).status.map(({ code }) => code), Object.keys(shown));
    for (const code of Object.keys(withheld)) {
      assert.match((await send(device, code, "1")).error, /cannot be set/, code);
    }
    assert.deepEqual(Object.entries(device.status), values);
  }
});

test("changing a result does not change what the client has cached", async () => {
  const { tuya, mine } = await setup();
  const first = await tuya.listDevices("user-1");
  const copy = structuredClone(first);
  for (const { channels, settable } of first.devices) {
    for (const channel of channels) channel.name = "";
    for (const { choices } of settable) choices?.pop();
  }
  assert.deepEqual(await tuya.listDevices("user-1"), copy);
  assert.equal(copy.devices[0].id, mine.light.id);
});
