import { AgentKitError } from "@agentkit/core";
import { type KnownDevice, wireValue } from "../own_devices.ts";
import { unspecifiedControls, writableRules } from "../points.ts";
import type { WriteRule } from "../specification.ts";
import type { Target } from "../targets.ts";
import type { TuyaCommand, TuyaState } from "../types.ts";

/** A point that can be set, with a rule of one type. */
export type Point<Type extends WriteRule["type"]> =
  & { code: string }
  & Extract<WriteRule, { type: Type }>;

/** The commands that are being put together for one device or gang. */
export class Draft {
  readonly target: Target;
  readonly device: KnownDevice;
  /** In wire units. */
  readonly commands: TuyaCommand[] = [];
  /** What they leave it set to. */
  readonly state: TuyaState = {};
  /** Each way in which that is not what was asked, as a sentence about "it". */
  readonly notes: string[] = [];
  readonly #rules: Map<string, WriteRule>;

  constructor(target: Target) {
    this.target = target;
    this.device = target.device;
    this.#rules = writableRules(target.device);
    if (this.device.spec || this.device.kind === "sensor") return;
    // With no specification, the status still shows which points are switches.
    for (const { code, value } of unspecifiedControls(this.device)) {
      if (typeof value === "boolean") this.#rules.set(code, { type: "boolean" });
    }
  }

  /** What a gang adds to the codes of its points, such as `_2`. */
  get gangSuffix(): string {
    return /_\d+$/.exec(this.target.code ?? "")?.[0] ?? "";
  }

  /** The first of `codes` that can be set and is of this type. */
  find<Type extends WriteRule["type"]>(
    type: Type,
    codes: readonly string[],
  ): Point<Type> | undefined {
    const code = codes.find((code) => this.#rules.get(code)?.type === type);
    return code === undefined ? undefined : { code, ...this.#rules.get(code) } as Point<Type>;
  }

  /** What the device reports for a point, in wire units. */
  current({ code }: { code: string }): unknown {
    return wireValue(this.device, code);
  }

  /** Adds a command. Throws if another part of the change needs the point to be something else. */
  set({ code }: { code: string }, value: unknown): void {
    const earlier = this.commands.find((command) => command.code === code);
    if (!earlier) this.commands.push({ code, value });
    else if (earlier.value !== value) {
      throw new AgentKitError("unsupported_value", "Those changes contradict each other");
    }
  }
}

/** The error for a device that lacks a setting. */
export function lacks(what: string): AgentKitError {
  return new AgentKitError("unsupported_command", `It has no ${what} to set`);
}
