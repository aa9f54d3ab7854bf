import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import { seeded } from "../support/random.ts";
import { assertDone, integer, point, product, setup } from "./setup.ts";

const toggle = { type: "Boolean" };

/** A home, and a way to add a product to it. */
async function home() {
  const context = await setup();
  const add = (category, functions, status, more) =>
    context.cloud.addDevice("uid1", {
      product: { ...product(functions, status, category), ...more },
    });
  const read = async (device, code) => point((await context.status(device)).status, code);
  return { ...context, add, read };
}

test("a product with only a thing model is listed under its kind, read and set", async () => {
  const { add, call, send, control } = await home();
  const unit = { type: "Enum", values: { range: ["c", "f"] } };
  const reports = { temp_current: integer({ min: -200, max: 600, scale: 1, unit: "℃" }) };
  const sensor = add("tdq", { unit }, { temp_current: 215 }, { reports, isThingModel: true });
  const { devices } = await call("list_devices", { kind: "sensors" });
  assert.deepEqual(devices.at(-1).status, [{ code: "temp_current", value: 21.5, unit: "°C" }]);
  assertDone(await send(sensor, "unit", "F"));
  assert.equal(sensor.status.unit, "f");
  assert.match((await send(sensor, "temp_current", "20")).error, /cannot be set/);

  const functions = { switch_led: toggle, colour_data: { type: "String" } };
  const status = { switch_led: false, colour_data: "00f003e803e8" };
  const strip = add("qt", functions, status, { isThingModel: true });
  assertDone(await control(strip.id, { brightness: 50 }));
  assert.deepEqual({ ...strip.status }, { switch_led: true, colour_data: "00f003e801f4" });
});

test("a colour with no limits has the standard ones for its generation", async () => {
  const { add, control } = await home();
  for (
    const [code, brightest, full] of [
      ["colour_data_v2", 255, 1000],
      ["colour_data", 1000, 1000],
      ["colour_data", 255, 255],
    ]
  ) {
    const bright_value = integer({ min: 10, max: brightest });
    const bulb = add("dj", { [code]: { type: "Json" }, bright_value }, {});
    await control(bulb.id, { colour: "blue", brightness: 100 });
    assert.deepEqual(JSON.parse(bulb.status[code]), { h: 240, s: full, v: full });
  }
});

test("a colour that is written as Json and reported as text is still a colour", async () => {
  const { add, read, control } = await home();
  const reports = { colour_data: { type: "String" } };
  const lamp = add("dj", { colour_data: { type: "Json" } }, {}, { reports });
  assertDone(await control(lamp.id, { colour: "green", brightness: 100 }));
  assert.deepEqual((await read(lamp, "colour_data")).value, { h: 120, s: 255, v: 255 });
});

test("a hex colour is written in the form that the light reports, or its generation's", async () => {
  const { add, control } = await home();
  const [short, long] = ["00f003e803e8", "0000ff00f0ffff"];
  for (
    const [isThingModel, maxlen, brightest, reported, expected] of [
      [true, 255, 1000, undefined, short],
      [true, 14, 1000, undefined, long],
      [true, 255, 255, undefined, long],
      [true, 255, 1000, "ff00000000ffff", long],
      [true, 255, 255, "000003e803e8", short],
      [false, 255, 1000, "000003E803E8", short],
      [false, 255, 255, "ff00000000ffff", long],
    ]
  ) {
    const functions = {
      colour_data: { type: "String", values: { maxlen } },
      bright_value: integer({ min: 10, max: brightest }),
    };
    const bulb = add("dj", functions, { colour_data: reported }, { isThingModel });
    assertDone(await control(bulb.id, { colour: "blue", brightness: 100 }));
    assert.equal(bulb.status.colour_data, expected);
  }
});

test("a hex colour can be given as its own digits, but not in the other form", async () => {
  const { add, send } = await home();
  const bulb = add("dj", { colour_data: { type: "String" } }, { colour_data: "000003e803e8" });
  assertDone(await send(bulb, "colour_data", " 00F003E801F4 "));
  assert.match((await send(bulb, "colour_data", "ff00000000ffff")).error, /takes JSON with h/);
  assert.equal(bulb.status.colour_data, "00f003e801f4");
});

test("an older light's hex colour has the red, green and blue of its hue, and reads back", async () => {
  const { add, read, send, control } = await home();
  const functions = { colour_data: { type: "String", values: { maxlen: 14 } } };
  const lamp = add("dj", functions, {}, { isThingModel: true });
  const random = seeded(14);
  for (let run = 0; run < 50; run++) {
    const hsv = { h: random.int(0, 360), s: random.int(0, 255), v: random.int(0, 255) };
    assertDone(await send(lamp, "colour_data", JSON.stringify(hsv)));
    assert.deepEqual((await read(lamp, "colour_data")).value, hsv);

    const rgb = [255, random.int(0, 254), random.int(0, 255)];
    rgb.push(...rgb.splice(0, run % 3));
    const colour = `#${Buffer.from(rgb).toString("hex")}`;
    assertDone(await control(lamp.id, { colour, brightness: 100 }));
    const sent = Buffer.from(lamp.status.colour_data, "hex");
    // A hue is sent in whole degrees, and half a degree is two steps of a primary.
    assert.ok(rgb.every((strength, at) => Math.abs(sent[at] - strength) <= 3), colour);
  }
});

test("a degree is one unit however its maker spells it", async () => {
  const { add, read } = await home();
  for (const [unit, expected] of [["˚C", "°C"], ["Deg C", "°C"], [" ℃", "°C"], ["˚F", "°F"]]) {
    const probe = add("wsdcg", { probe: integer({ min: 0, max: 99, unit }) }, { probe: 20 });
    assert.equal((await read(probe, "probe")).unit, expected, unit);
  }
});

test("an infrared air conditioner takes power, mode and temperature", async () => {
  const { add, control } = await home();
  const ranged = (min, max) => ({ ...integer({ min, max }), type: "ENUM" });
  const key = { type: "STRING" };
  const functions = { M: ranged(0, 4), T: ranged(16, 30), PowerOn: key, PowerOff: key };
  const remote = add("infrared_ac", functions, {});
  assertDone(await control("the AC", { power: true, mode: "heat", temperature: 24 }));
  assert.deepEqual({ ...remote.status }, { PowerOn: "PowerOn", M: 1, T: 24 });
});

test("a meter's phase is unpacked in each of its forms", async () => {
  const { add, status } = await home();
  const meter = add("dlq", {}, {}, { reports: { phase_a: { type: "Raw" } } });
  const read = async (value) => {
    meter.status.phase_a = value;
    return (await status(meter)).status?.map(({ value }) => value);
  };
  const random = seeded(15);
  for (let run = 0; run < 10; run++) {
    const [decivolts, milliamps, watts] = [4000, 99_000, 30_000].map((max) => random.int(1, max));
    const data = Buffer.alloc(15);
    data.writeUInt16BE(decivolts);
    data.writeUIntBE(milliamps, 2, 3);
    data.writeUIntBE(watts, 5, 3);
    const packed = (...bytes) => Buffer.from(bytes).toString("base64");
    const [volts, amps] = [decivolts / 10, milliamps / 1000];
    assert.deepEqual(await read(packed(...data.subarray(0, 8))), [volts, amps, watts]);
    assert.deepEqual(await read(packed(1, 15, ...data)), [volts, amps, watts]);
    assert.deepEqual(await read(packed(2, 15, ...data, 2)), [volts, amps, -watts]);
  }
  const json = '{"voltage":230.1,"electricCurrent":0.5,"power":0.107}';
  assert.deepEqual(await read(json), [230.1, 0.5, 107]);
  assert.equal(await read("AAA="), undefined);
});

test("a blank type in one half of a specification is taken from the other", async () => {
  const { add, read, status } = await home();
  const [blank, level] = [{ type: "" }, integer({ min: 0, max: 50, scale: 1 })];
  for (const [written, reported] of [[blank, level], [level, blank]]) {
    const device = add("qt", { level: written }, { level: 25 }, { reports: { level: reported } });
    assert.equal((await read(device, "level")).value, 2.5);
    assert.equal(point((await status(device)).settable, "level").max, 5);
  }
});

test("a unit of both scales is the one that the device is using", async () => {
  const { add, read, control } = await home();
  const cooler = add("kt", { temp_set: integer({ min: 16, max: 86, unit: "℃ ℉" }) }, {
    temp_set: 23,
  });
  assert.equal((await read(cooler, "temp_set")).unit, "°C");
  assert.match((await control(cooler.id, { temperature: 72 })).error, /from 16 to 30 °C/);
  cooler.status.temp_set = 70;
  assert.equal((await read(cooler, "temp_set")).unit, "°F");
  await control(cooler.id, { temperature: 25, unit: "C" });
  assert.equal(cooler.status.temp_set, 77);
});

test("both scales can be spelt in many ways, and °F has its own lowest target", async () => {
  const { add, read, send, control } = await home();
  for (const unit of ["℃/F", "°C / °F", "F/C", "℉℃", "˚C/˚F", "摄氏度或华氏度"]) {
    const temp_set = integer({ min: 160, max: 900, scale: 1, step: 10, unit });
    const cooler = add("kt", { temp_set }, { temp_set: 700 });
    assert.equal((await read(cooler, "temp_set")).unit, "°F", unit);
    assert.match((await send(cooler, "temp_set", "21")).error, /from 61 to 90 °F/);
  }
  const chiller = add("kt", { temp_set: integer({ min: 34, max: 90, unit: "℉" }) }, {});
  assertDone(await control(chiller.id, { temperature: 50 }));
  const tester = add("qt", { level: integer({ min: 0, max: 99, unit: "CF" }) }, { level: 5 });
  assert.equal((await read(tester, "level")).unit, "CF");
});

test("a curtain with no position and no category is known by its product's name", async () => {
  const { add, control } = await home();
  const functions = { control: { type: "Enum", values: { range: ["open", "close"] } } };
  const motor = add("qt", functions, { control: "open" }, { name: "Roller Blind Motor" });
  motor.room = "Attic";
  assertDone(await control("attic blinds", { power: false }));
  assert.equal(motor.status.control, "close");
});

test("a device whose switch is called power_switch is switched by it", async () => {
  const { add, control } = await home();
  const chiller = add("ktkzq", { power_switch: toggle }, { power_switch: true });
  assertDone(await control(chiller.id, { power: false }));
  assert.equal(chiller.status.power_switch, false);
});

test("a maker's own code switches the device if it alone is named as its switch", async () => {
  const { add, control } = await home();
  const named = (name) => ({ ...toggle, name });
  const maker = (functions) => add("bh", functions, {}, { isThingModel: true });
  for (const name of ["开关", "电源", "Power", "On/Off"]) {
    const kettle = maker({ beep: named("声音开关"), kg: named(name) });
    assertDone(await control(kettle.id, { power: true }));
    assert.deepEqual({ ...kettle.status }, { kg: true }, name);
  }
  const unclear = maker({ left: named("开关"), right: named("开关") });
  assert.match((await control(unclear.id, { power: true })).error, /no power to set/);
  const fan = add("fs", { switch_led: named("开关") }, { switch_led: false });
  assert.match((await control(fan.id, { power: true })).error, /no power to set/);
});

test("a position may be off its step, and a reversed wall switch counts the other way", async () => {
  const { add, read, send, control } = await home();
  const percent_control = integer({ min: 0, max: 100, step: 10 });
  const wall = add("clkg", { percent_control }, { control_back_mode: "back" });
  assertDone(await send(wall, "percent_control", "37"));
  assert.equal((await read(wall, "percent_control")).percent_open, 37);
  wall.status.control_back_mode = "forward";
  assertDone(await control(wall.id, { percent_open: 25 }));
  assert.equal(wall.status.percent_control, 75);
});

test("a kind comes from the category, or else from what the device reports", async () => {
  const { add, status } = await home();
  for (
    const [category, reported, kind] of [
      ["tyd", {}, "light"],
      ["qxj", {}, "sensor"],
      ["infrared_tv", {}, "appliance"],
      ["tdq", { va_temperature: 1 }, "sensor"],
      ["tdq", { switch_1: true, va_temperature: 1 }, "switch"],
      ["new", { switch_led: true }, "light"],
      ["new", { unlock_card: 1 }, "lock"],
      ["new", { level: 1 }, "other"],
    ]
  ) assert.equal((await status(add(category, {}, reported))).kind, kind);
});

test("a device that has reported nothing yet gets its kind from its specification", async () => {
  const { add, call } = await home();
  const lamp = add("new", { switch_led: toggle }, {});
  const { devices } = await call("list_devices", { kind: "lights" });
  assert.equal(devices.at(-1).id, lamp.id);
});

test("a fan with a light is switched as whichever of the two was named", async () => {
  for (const name of ["Ceiling fan", "Fan/Light v2"]) {
    const { cloud, control } = await setup();
    const status = { switch_led: false, fan_switch: false };
    const both = product({ switch_led: toggle, fan_switch: toggle }, status, "fsd");
    const device = cloud.addDevice("uid1", { product: both, name, room: "Study" });
    assertDone(await control("study fan", { power: true }));
    assert.deepEqual({ ...device.status }, { switch_led: false, fan_switch: true }, name);
    device.status.switch_led = true;
    assertDone(await control("study lights", { power: false }));
    assert.deepEqual({ ...device.status }, { switch_led: false, fan_switch: true }, name);
  }
});
