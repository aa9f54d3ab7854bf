/** The endpoints of a product's "thing model": its maker's own points, which some have alone. */
import { type CallOptions, pathSegment } from "@agentkit/core";
import { isRecord, parseJson } from "@agentkit/core/internal";
import type { Api } from "./api.ts";
import type { PointLists } from "./entries.ts";
import { pointsOf } from "./own_devices.ts";
import type { TuyaCommand } from "./types.ts";
import { trimmedText } from "./words.ts";

/** A product's thing model, in the shape of a standard specification. */
export async function readThingModel(api: Api, deviceId: string): Promise<PointLists> {
  const result = await api.call({ path: thingPath(deviceId, "model") });
  const model = isRecord(result) ? parseJson(trimmedText(result.model)) : undefined;
  const properties = listIn(model, "services").flatMap((service) => listIn(service, "properties"));
  const entryOf = ({ code, name, typeSpec }: Record<string, unknown>) => {
    return { code, name, type: isRecord(typeSpec) ? typeSpec.type : "", values: typeSpec };
  };
  return {
    functions: properties.filter(({ accessMode }) => accessMode !== "ro").map(entryOf),
    status: properties.map(entryOf),
  };
}

/** What a device last reported on its maker's points, which the device list leaves out. */
export async function readProperties(api: Api, deviceId: string): Promise<TuyaCommand[]> {
  const { properties } = await api.record({ path: thingPath(deviceId, "shadow/properties") });
  return pointsOf(properties);
}

/** Sends wire values to its maker's points. */
export function writeProperties(
  api: Api,
  deviceId: string,
  commands: readonly TuyaCommand[],
  options: CallOptions,
): Promise<void> {
  const values = Object.fromEntries(commands.map(({ code, value }) => [code, value]));
  const path = thingPath(deviceId, "shadow/properties/issue");
  return api.perform(path, { properties: JSON.stringify(values) }, options);
}

function thingPath(deviceId: string, leaf: string): string {
  return `/v2.0/cloud/thing/${pathSegment(deviceId)}/${leaf}`;
}

function listIn(parent: unknown, field: string): Record<string, unknown>[] {
  const list = isRecord(parent) ? parent[field] : undefined;
  return Array.isArray(list) ? list.filter(isRecord) : [];
}
