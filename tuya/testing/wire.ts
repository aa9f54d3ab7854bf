/** How the simulated service writes devices and judges commands. */
import { isRecord, parseJson } from "@agentkit/core/internal";
import { Refusal } from "./gate.ts";
import type { SimulatedDevice, SimulatedPoint, SimulatedProduct } from "./model.ts";

const MODEL_TYPES: Record<string, string> = { Boolean: "bool", Integer: "value", Json: "string" };

/** A device's standard status, which is empty if it has only a thing model. */
export function statusOf(device: SimulatedDevice): unknown[] {
  const { isThingModel, functions, reports = {}, makerPoints } = device.product;
  if (isThingModel) return [];
  const makers = { ...makerPoints?.reports, ...makerPoints?.functions };
  const isStandard = (code: string) => code in functions || code in reports || !(code in makers);
  return propertiesOf(device).filter(({ code }) => isStandard(code));
}

/** All that a device reports, as a list of points. */
export function propertiesOf({ status }: SimulatedDevice): { code: string; value: unknown }[] {
  return Object.entries(status).map(([code, value]) => ({ code, value }));
}

/** A product's standard specification. */
export function specificationOf(product: SimulatedProduct): Record<string, unknown> {
  const { category, functions, reports = functions, isThingModel } = product;
  if (isThingModel) return { category, functions: [], status: [] };
  return { category, functions: entriesOf(functions), status: entriesOf(reports) };
}

/** A product's thing model, as JSON inside a string. */
export function thingModelOf(product: SimulatedProduct): { model: string } {
  const functions = makerFunctions(product);
  const points = { ...product.reports, ...product.makerPoints?.reports, ...functions };
  const properties = Object.entries(points).map(([code, { name, type, values }]) => ({
    code,
    name,
    accessMode: code in functions ? "rw" : "ro",
    typeSpec: { ...values, type: MODEL_TYPES[type] ?? type.toLowerCase() },
  }));
  return { model: JSON.stringify({ services: [{ properties }] }) };
}

/** A device as a list has it, with the private fields that a model must never see. */
export function listingOf(device: SimulatedDevice, homeId: number): Record<string, unknown> {
  const { id, name, uid, online, product } = device;
  return {
    id,
    name,
    uid,
    online,
    owner_id: String(homeId),
    sub: false,
    time_zone: "+00:00",
    category: product.category,
    product_id: product.id,
    product_name: product.name ?? "",
    status: statusOf(device),
    local_key: `local-key-${id}`,
    ip: "203.0.113.7",
    lat: "51.4779",
    lon: "-0.0015",
  };
}

/** Points as a specification lists them, their limits as JSON inside a string. */
function entriesOf(points: Record<string, SimulatedPoint>): unknown[] {
  return Object.entries(points).map(([code, { name, type, values = {} }]) => {
    return { code, name, type, values: JSON.stringify(values) };
  });
}

/** Applies every standard command in `body`, or none. */
export function applyCommands(device: SimulatedDevice, body: unknown): true {
  if (device.product.isThingModel) throw new Refusal(2008, "command or value not support");
  return apply(device, device.product.functions, isRecord(body) && body.commands);
}

/** Applies every thing-model property in `body`, or none. */
export function applyProperties(device: SimulatedDevice, body: unknown): true {
  const text = isRecord(body) && body.properties;
  const values = typeof text === "string" ? parseJson(text) : undefined;
  const entries = isRecord(values) ? Object.entries(values) : [];
  const commands = entries.map(([code, value]) => ({ code, value }));
  return apply(device, makerFunctions(device.product), commands);
}

function makerFunctions(
  { functions, makerPoints }: SimulatedProduct,
): Record<string, SimulatedPoint> {
  return { ...functions, ...makerPoints?.functions };
}

function apply(
  device: SimulatedDevice,
  functions: Record<string, SimulatedPoint>,
  commands: unknown,
): true {
  if (!Array.isArray(commands) || commands.length === 0 || !commands.every(isRecord)) {
    throw new Refusal(1109, "param is illegal");
  }
  if (!device.online) throw new Refusal(2001, "device is offline");
  if (!commands.every(({ code, value }) => accepts(functions[`${code}`], value))) {
    throw new Refusal(2008, "command or value not support");
  }
  for (const { code, value } of commands) {
    device.status[`${code}`] = isRecord(value) ? JSON.stringify(value) : value;
  }
  return true;
}

function accepts(point: SimulatedPoint | undefined, value: unknown): boolean {
  const { min = -Infinity, max = Infinity, maxlen = Infinity, range } = point?.values ?? {};
  switch (point?.type) {
    case "Boolean":
      return typeof value === "boolean";
    case "Integer":
    case "ENUM": // An infrared remote's numbers.
    case "Bitmap":
      return Number.isInteger(value) && Number(value) >= Number(min) &&
        Number(value) <= Number(max);
    case "Enum":
      return Array.isArray(range) && range.includes(value);
    case "String":
    case "STRING":
    case "Raw":
      return typeof value === "string" && value.length <= Number(maxlen);
    case "Json":
      return isRecord(typeof value === "string" ? parseJson(value) : value);
    default:
      return false;
  }
}
