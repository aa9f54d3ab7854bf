import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, runTurn } from "@agentkit/core/adk";
import { ScriptedModel } from "@agentkit/core/scripted";
import { selectTools } from "@agentkit/core/tools";
import { tuyaTools } from "@agentkit/tuya/adk";
import { tuyaToolDefinitions } from "@agentkit/tuya/tools";
import { InMemoryRunner, LlmAgent } from "@google/adk";
import { answer, product, setup } from "./setup.ts";

const toggle = { type: "Boolean" };
const relay = (category, more) =>
  product({ switch_1: toggle }, { switch_1: false, ...more }, category);

async function home(options) {
  const context = await setup(options);
  const tools = selectTools(tuyaToolDefinitions(context.tuya));
  const review = (name, args, approved) =>
    tools.find((tool) => tool.name === name).review(args, { userId: "user-1" }, approved);
  const byCode = ({ id }, code) =>
    review("send_commands", { device_id: id, commands: [{ code, value: "true" }] });
  const byScene = ({ id }, code) => {
    const actions = { [id]: { [code]: true } };
    const scene = context.cloud.addScene("uid1", { name: "S", actions });
    return review("run_scene", { scene_id: scene.id });
  };
  /** What becomes of each way to set one point: by code, by a scene and by name. */
  const verdicts = async ({ id }, code = "switch_1", device = id) => {
    const reviews = await Promise.all([
      byCode({ id }, code),
      byScene({ id }, code),
      review("control_device", { device, power: true }),
    ]);
    return reviews.map(({ verdict }) => verdict).join();
  };
  return { ...context, review, byCode, byScene, verdicts };
}

test("whatever shows that it works a door or an alarm waits, by every route", async () => {
  const { cloud, verdicts } = await home({ guardedDevices: ["marked"] });
  for (
    const seed of [
      { product: relay("ckmkzq") },
      { product: relay("mc") },
      { product: relay("sgbj") },
      { product: relay("tdq", { doorcontact_state: false }) },
      { product: { ...relay("tdq", { doorcontact_state: false }), isThingModel: true } },
      { product: { ...relay("qt"), name: "WiFi Garage Door Opener" } },
      { product: "plug", id: "marked" },
      ...["Gate", "Garage", "Garagentor", "Portón", "Ворота", "车库门", "Gate & light"]
        .map((name) => ({ product: "plug", name })),
    ]
  ) {
    assert.equal(
      await verdicts(cloud.addDevice("uid1", seed)),
      "ask,ask,ask",
      JSON.stringify(seed),
    );
  }
});

test("a lamp does not wait, nor does what only stands near a door", async () => {
  const { cloud, mine, verdicts } = await home();
  assert.equal(await verdicts(mine.light, "switch_led"), "run,run,run");
  for (const name of ["Garage light", "Garage freezer", "Front door lamp", "Outdoor plug"]) {
    const plug = cloud.addDevice("uid1", { product: relay("cz", { child_lock: false }), name });
    assert.equal(await verdicts(plug), "run,run,run", name);
  }
});

test("a door's name counts as people really write it", async () => {
  const { cloud, verdicts } = await home();
  const doors = "Gate1, GarageDoor2, Sidegate, Maglock, Opener, Left garage, Dad's garage, " +
    "WiFi Garage Switch, Garage remote, Campbell gate, Gate by the light, Doorbell release, " +
    "Eingangstür, Garagentuer, Rolltor, Türschloss, Alarmanlage, Serrure, Portillon, Cerradura, " +
    "Fechadura, Serratura, Achterdeur, Hek, Furtka, Калитка, Шлагбаум, Сигнализация, 报警器, 🚪";
  const others = "Light by the gate, GarageLight2, Alarm clock, Doorbell, Curtain opener, " +
    "Outdoor2, Temperatur, Ventilator, Monitor, Engine block, Dad's garage radio, Luz puerta";
  for (const [names, expected] of [[doors, "ask,ask,ask"], [others, "run,run,run"]]) {
    for (const name of names.split(", ")) {
      const device = cloud.addDevice("uid1", { product: relay("cz"), name });
      assert.equal(await verdicts(device), expected, name);
    }
  }
});

test("a lock or a relay waits on a video doorbell, a meter or a hub too", async () => {
  const { cloud, byCode } = await home();
  for (
    const [category, code, name, expected] of [
      ["sp", "accessory_lock", "Intercom", "ask"],
      ["sp", "switch_1", "Intercom", "ask"],
      ["sp", "motion_switch", "Front door", "run"],
      ["tdq", "e_lock", "Module", "ask"],
      ["tdq", "lock1", "Module", "ask"],
      ["tdq", "child_lock", "Module", "run"],
      ["zndb", "switch", "Gate", "ask"],
      ["wg", "alarm_active", "Hub", "ask"],
    ]
  ) {
    const made = product({ [code]: toggle }, { [code]: false }, category);
    const device = cloud.addDevice("uid1", { product: made, name });
    assert.equal((await byCode(device, code)).verdict, expected, code);
  }
});

test("a maker's point waits if its code runs words together, or only its name tells", async () => {
  const { cloud, byCode, byScene } = await home();
  for (
    const [category, code, name, expected] of [
      ["sp", "ipc_doorlock_01", "", "ask"],
      ["wsdcg", "arming_switch", "", "ask"],
      ["sp", "action_1", "1门开锁", "ask"],
      ["qt", "close", "关门", "ask"],
      ["kg", "out_2", "Open the gate", "ask"],
      ["kg", "child_lock", "童锁开关", "run"],
      ["kg", "switch_1", "门控制", "ask"],
      ["kg", "switch_1", "阀门控制", "run"],
      ["sp", "chime", "Door bell", "run"],
      ["bh", "lid", "开门", "run"],
    ]
  ) {
    for (const isThingModel of [true, false]) {
      const add = () => {
        const made = product({ [code]: { ...toggle, name } }, { [code]: false }, category);
        return cloud.addDevice("uid1", { product: { ...made, isThingModel }, name: "Module" });
      };
      // Each route gets a product of its own, so that none relies on what another has loaded.
      assert.equal((await byCode(add(), code)).verdict, expected, code);
      assert.equal((await byScene(add(), code)).verdict, expected, code);
    }
  }
});

test("while a relay's specification cannot be read, only its plain switch runs", async () => {
  const { cloud, byCode, byScene } = await home();
  const functions = { switch_1: toggle, out_2: { ...toggle, name: "开门" } };
  const made = product(functions, { switch_1: false, out_2: false }, "kg");
  const device = cloud.addDevice("uid1", { product: made, name: "Module" });
  cloud.refuse(28841101, { on: "/specification", times: Infinity });
  for (const [code, expected] of [["out_2", "fail,ask"], ["switch_1", "run,run"]]) {
    const reviews = [await byCode(device, code), await byScene(device, code)];
    assert.equal(reviews.map(({ verdict }) => verdict).join(), expected, code);
  }
});

test("one gang can be a gate, and it waits while the names cannot be read", async () => {
  const { cloud, clock, mine, verdicts } = await home();
  mine.switch.channels.switch_3 = "Side gate";
  assert.equal(await verdicts(mine.switch, "switch_1", "ceiling light"), "run,run,run");
  assert.equal(await verdicts(mine.switch, "switch_3", "side gate"), "ask,ask,ask");
  clock.time += 5 * 60_000;
  cloud.fail({ on: "/multiple-names", reply: 404, times: Infinity });
  assert.equal(await verdicts(mine.switch, "switch_3", "wall switch 3"), "ask,ask,ask");
});

test("a gate's gang waits under any code that may move it, and its summary names the device", async () => {
  const { cloud, review } = await home();
  const points = { switch: toggle, switch_2: toggle, pulse_1: toggle };
  const { id } = cloud.addDevice("uid1", {
    product: product(points, { switch: false, switch_2: false }, "kg"),
    name: "Yard",
    channels: { switch: "Gate", switch_2: "Pump" },
  });
  const camera = cloud.addDevice("uid1", { product: relay("sp") });
  for (
    const [deviceId, code, expected] of [
      [id, "pulse_1", "ask"],
      [id, "101", "ask"],
      [id, "switch_2", "run"],
      [camera.id, "159", "ask"],
    ]
  ) {
    const scene = cloud.addScene("uid1", { name: "S", actions: { [deviceId]: { [code]: true } } });
    assert.equal((await review("run_scene", { scene_id: scene.id })).verdict, expected, code);
  }
  cloud.addDevice("uid1", { product: "switch", name: "Garage", channels: { switch_1: "Left" } });
  const { question } = await review("control_device", { device: "left", power: true });
  assert.equal(question.summary, 'Set the switch "Left" of "Garage" to on.');
});

test("a maker's own code waits on a device that shows a door, or if it is a lock's", async () => {
  const { cloud, verdicts } = await home();
  for (
    const [code, status] of [["pulse", { doorcontact_state: false }], ["lock", { lock: false }]]
  ) {
    const own = { ...product({ [code]: toggle }, status, "tdq"), isThingModel: true };
    assert.equal(await verdicts(cloud.addDevice("uid1", { product: own }), code), "ask,ask,fail");
  }
});

test("a camera's siren waits and its other settings do not", async () => {
  const { cloud, verdicts } = await home();
  const functions = { siren_switch: toggle, basic_flip: toggle };
  const camera = cloud.addDevice("uid1", {
    product: product(functions, { basic_flip: true }, "sp"),
  });
  assert.equal(await verdicts(camera, "siren_switch"), "ask,ask,fail");
  assert.equal(await verdicts(camera, "basic_flip"), "run,run,fail");
});

test("a room waits if one of its devices is guarded, and asks again when they change", async () => {
  const { cloud, review } = await home({ guardedDevices: ({ name }) => name === "Relay" });
  cloud.addDevice("uid1", { product: "plug", name: "Relay", room: "Kitchen" });
  const args = { device: "kitchen plugs", power: true };
  const { question } = await review("control_device", args);
  assert.equal(
    question.summary,
    'Set the plug "Coffee maker" in "Kitchen" to on. Set the plug "Relay" in "Kitchen" to on.',
  );
  assert.equal((await review("control_device", args, question)).verdict, "run");
  cloud.addDevice("uid1", { product: "plug", name: "Toaster", room: "Kitchen" });
  assert.equal((await review("control_device", args, question)).verdict, "ask");
});

test("a scene whose actions cannot be read waits, and an unclear name fails unasked", async () => {
  const { cloud, mine, review } = await home();
  const nested = [{ action_executor: "ruleTrigger", entity_id: "other" }];
  for (const actions of [undefined, nested]) {
    const scene = { scene_id: mine.scene.id, name: "Good night", actions };
    cloud.fail({ on: /scenes$/, reply: answer([scene]) });
    const { question } = await review("run_scene", { scene_id: "good night" });
    assert.match(question.summary, /cannot be read/);
  }
  const { verdict, result } = await review("control_device", { device: "light", power: true });
  assert.equal(verdict, "fail");
  assert.match(result.error, /Candidates.*Floor lamp.*Ceiling light/);
});

test("an agent on default settings opens the garage only once the person agrees", async () => {
  const { tuya, cloud } = await setup();
  const garage = cloud.addDevice("uid1", { product: relay("ckmkzq"), name: "Opener" });
  const open = { call: "control_device", args: { device: "the garage door", percent_open: 100 } };
  const model = new ScriptedModel([open, "It is open."]);
  const agent = new LlmAgent({ name: "home", model, tools: tuyaTools(tuya) });
  const runner = new InMemoryRunner({ agent });
  const say = (message) => runTurn(runner, { userId: "user-1", sessionId: "chat", message });

  const { pending } = await say("Open the garage");
  assert.equal(pending[0].summary, 'Set the garage door "Opener" to 100% open.');
  assert.equal(garage.status.switch_1, false);
  await say(approve(pending[0]));
  assert.equal(garage.status.switch_1, true);
  assert.equal(cloud.requestsTo("POST").length, 1);
});
