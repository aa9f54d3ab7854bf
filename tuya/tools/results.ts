/** Shapes what the client returns into what the model reads. */
import { ellipsize } from "@agentkit/core/internal";
import type { ToolResult } from "@agentkit/core/tools";
import type {
  PlannedCommands,
  TuyaControlResult,
  TuyaDevice,
  TuyaDeviceList,
  TuyaListedDevice,
  TuyaReading,
  TuyaScene,
} from "../types.ts";
import { hasWords } from "../words.ts";

/** The most devices or scenes in one result. */
export const PAGE_SIZE = 40;
const PAGE_CHARACTERS = 16_000;
const LISTED_POINTS = 10;
const MAX_CHANNELS = 24;
const MAX_ROOMS = 50;
const NAME_LENGTH = 80;
const NOTE_LENGTH = 2000;
/** Timers, calibration, limits, history and preferences, which a list leaves out first. */
const MINOR_POINT =
  /^(?:countdown|test_|upper_|lower_|max|min|unlock_|scene_data|relay_status|light_mode)|_(?:coe|time|inching|type|correction)$/;

const MISSING: Record<TuyaDeviceList["missing"][number], string> = {
  rooms: "Some rooms could not be read, so a room filter can miss devices: list without it.",
  channels: "Some gang names could not be read.",
  specifications: "Some specifications could not be read, so some readings are left out.",
};
const NO_SPECIFICATION_NOTE = "The specification could not be read, so some readings are left " +
  "out and only a switch or a mode can be set.";
const RAW_NOTE = "A number given as raw has an unknown scale: do not quote it as a measurement.";

/** A page of devices, cut short if its text would be too long. */
export function deviceListResult(list: TuyaDeviceList, offset: number): ToolResult {
  const devices = fitting(list.devices.map(listedDevice), PAGE_CHARACTERS);
  const { total } = list;
  const next = offset + devices.length < total ? offset + devices.length : undefined;
  const notes = list.missing.map((lookup) => MISSING[lookup]);
  if (hasRaw(list.devices)) notes.push(RAW_NOTE);
  if (next !== undefined) notes.push(`There are more: filter, or pass offset ${next}.`);
  // The rooms help a model to choose a filter, or to mend one that found nothing.
  const showRooms = (next !== undefined || total === 0) && list.rooms.length > 0;
  return {
    devices,
    total: devices.length < total ? total : undefined,
    next_offset: next,
    rooms: showRooms ? list.rooms.slice(0, MAX_ROOMS).map(shortName) : undefined,
    note: notes.join(" ") || undefined,
  };
}

/** One device in full, or from `offset` when it has more points than fit in a result. */
export function deviceResult(device: TuyaDevice, offset: number): ToolResult {
  const { status, settable } = device;
  const points = [...status.map((point) => reading(point, 500)), ...settable ?? []];
  const shown = new Set(fitting(points.slice(offset), PAGE_CHARACTERS));
  const next = offset + shown.size < points.length ? offset + shown.size : undefined;
  const notes: string[] = [];
  if (!settable) notes.push(NO_SPECIFICATION_NOTE);
  if (hasRaw([device])) notes.push(RAW_NOTE);
  if (next !== undefined) notes.push(`There is more: pass offset ${next}.`);
  return {
    ...heading(device),
    status: unlessEmpty(points.slice(0, status.length).filter((point) => shown.has(point))),
    settable: unlessEmpty(settable?.filter((point) => shown.has(point))),
    next_offset: next,
    note: notes.join(" ") || undefined,
  };
}

/** A page of the scenes that have `words` in their name. */
export function sceneListResult(all: TuyaScene[], words: string, offset: number): ToolResult {
  const severalHomes = all.some(({ homeId }) => homeId !== all[0].homeId);
  const scenes = all.filter(({ name }) => hasWords(words, [name]));
  const next = offset + PAGE_SIZE;
  return {
    scenes: scenes.slice(offset, next).map(({ id, name, home, enabled }) => ({
      id,
      name: shortName(name),
      home: severalHomes ? shortName(home) : undefined,
      enabled: enabled ? undefined : false,
    })),
    ...(next < scenes.length && {
      total: scenes.length,
      next_offset: next,
      note: `There are more: filter by name, or pass offset ${next}.`,
    }),
  };
}

/** What a change acted on, and the new state of each. */
export function controlResult({ changed, notes }: TuyaControlResult): ToolResult {
  const devices = changed.map(({ id, code, name, room, state: { percentOpen, ...state } }) => ({
    id,
    code,
    name: shortName(name),
    room: room && shortName(room),
    ...state,
    percent_open: percentOpen,
  }));
  return {
    ok: true,
    devices: devices.slice(0, PAGE_SIZE),
    total: devices.length > PAGE_SIZE ? devices.length : undefined,
    note: ellipsize(notes.map((note) => `${note}.`).join(" "), NOTE_LENGTH) || undefined,
  };
}

/** The device that commands went to, and what they set. */
export function commandsResult({ device, status }: PlannedCommands): ToolResult {
  const set = status.map((point) => reading(point, 60));
  return { ok: true, name: shortName(device.name), status: unlessEmpty(set) };
}

function heading({ id, category, kind, name, online, channels }: TuyaDevice): ToolResult {
  const gangs = channels.slice(0, MAX_CHANNELS)
    .map(({ identifier, name }) => ({ code: identifier, name: shortName(name) }));
  return {
    id,
    category,
    kind,
    name: shortName(name),
    online,
    status_is_last_known: online ? undefined : true,
    channels: unlessEmpty(gangs),
  };
}

function listedDevice(device: TuyaListedDevice): ToolResult {
  const named = new Set(device.channels.map(({ identifier }) => identifier));
  const rank = ({ code }: TuyaReading) => {
    if (named.has(code)) return 0;
    return MINOR_POINT.test(code) ? 2 : 1;
  };
  const count = Math.max(LISTED_POINTS, Math.min(named.size, MAX_CHANNELS));
  const kept = new Set(device.status.toSorted((a, b) => rank(a) - rank(b)).slice(0, count));
  const status = device.status.filter((point) => kept.has(point)).map((point) =>
    reading(point, 60)
  );
  return {
    ...heading(device),
    room: device.room && shortName(device.room),
    home: device.home && shortName(device.home),
    status: unlessEmpty(status),
    more_in_device_status: device.status.length - kept.size || undefined,
  };
}

/** A reading as the model sees it, with a long value cut. */
export function reading({ percentOpen, ...point }: TuyaReading, maxLength: number): ToolResult {
  const text = typeof point.value === "string" ? point.value : JSON.stringify(point.value) ?? "";
  const value = text.length > maxLength ? ellipsize(text, maxLength) : point.value;
  return { ...point, value, percent_open: percentOpen };
}

function unlessEmpty<T>(items: T[] = []): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

/** The first of `items` that fit in `characters` of JSON, and always at least one. */
function fitting<T>(items: T[], characters: number): T[] {
  let used = 0;
  for (const [index, item] of items.entries()) {
    used += JSON.stringify(item).length + 1;
    if (used > characters) return items.slice(0, Math.max(1, index));
  }
  return items;
}

function hasRaw(devices: TuyaDevice[]): boolean {
  return devices.some(({ status }) => status.some(({ raw }) => raw !== undefined));
}

/** A name cut to a length that a result can carry. */
export function shortName(name: string): string {
  return ellipsize(name, NAME_LENGTH);
}
