/** The person's own list of devices, which is the only proof that a device is theirs. */
import { AgentKitError, type CallOptions, pathSegment } from "@agentkit/core";
import { isRecord } from "@agentkit/core/internal";
import type { Api } from "./api.ts";
import { isLasting } from "./errors.ts";
import { listOwn, type Person } from "./links.ts";
import type { Specification } from "./specification.ts";
import type { TuyaChannel, TuyaCommand } from "./types.ts";
import { trimmedText } from "./words.ts";

/** An entry in a person's device list, without its key, address and position. */
export interface OwnDevice {
  id: string;
  name: string;
  category: string;
  productId: string;
  productName: string;
  homeId: string;
  online: boolean;
  /** Whether it is another account's, shared with this person. */
  isShared: boolean;
  /** In wire units. */
  status: TuyaCommand[];
}

/** A device with all that has been looked up about it. What could not be read is absent. */
export interface KnownDevice extends OwnDevice {
  kind: string;
  /** The codes that a correction leaves out. */
  ignored: string[];
  spec?: Specification;
  channels?: TuyaChannel[];
  room?: string;
  home?: string;
}

/** Tuya's entries for the devices that other accounts share with the person. */
export async function listShared(
  api: Api,
  { uid }: Person,
  options: CallOptions,
): Promise<Record<string, unknown>[]> {
  try {
    const path = `/v1.0/users/${pathSegment(uid)}/devices`;
    return await api.list({ path, query: { from: "sharing" } }, options);
  } catch (error) {
    if (isLasting(error)) return [];
    throw error;
  }
}

/** Tuya's entries for the devices of the person's homes, and for the others shared with them. */
export async function listEntries(
  api: Api,
  person: Person,
  options: CallOptions,
): Promise<Record<"own" | "shared", Record<string, unknown>[]>> {
  const [own, shared] = await Promise.all([
    listOwn(api, person, "devices", options),
    listShared(api, person, options),
  ]);
  const ownIds = new Set(own.map(({ id }) => id));
  return { own, shared: shared.filter(({ id }) => !ownIds.has(id)) };
}

/** Reads one of Tuya's entries. */
export function ownDevice(entry: Record<string, unknown>, isShared: boolean): OwnDevice {
  return {
    id: trimmedText(entry.id),
    name: trimmedText(entry.name),
    category: trimmedText(entry.category),
    productId: trimmedText(entry.product_id),
    productName: trimmedText(entry.product_name),
    homeId: trimmedText(entry.owner_id),
    online: entry.online !== false,
    isShared,
    status: pointsOf(entry.status),
  };
}

/** Reads one of Tuya's lists of codes and values. */
export function pointsOf(listed: unknown): TuyaCommand[] {
  const points = Array.isArray(listed) ? listed.filter(isRecord) : [];
  return points.map(({ code, value }) => ({ code: trimmedText(code), value }));
}

/** What a device reports for `code`, in wire units. */
export function wireValue({ status }: Pick<OwnDevice, "status">, code: string): unknown {
  return status.find((point) => point.code === code)?.value;
}

/** The item with this id, ignoring spaces around it. */
export function withId<T extends { id: string }>(items: readonly T[], id: string): T | undefined {
  const wanted = String(id).trim();
  return items.find((item) => item.id === wanted);
}

/** One error for another person's device and for none at all, so that ids cannot be probed. */
export function unknownDevice(cause?: unknown): AgentKitError {
  return new AgentKitError("unknown_device", "This person has no device with that id", { cause });
}
