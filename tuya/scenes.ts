import { AgentKitError, type CallOptions, isAgentKitError, pathSegment } from "@agentkit/core";
import { isRecord, mapConcurrent, matchName } from "@agentkit/core/internal";
import type { Api } from "./api.ts";
import { UnclearName } from "./errors.ts";
import { type Guard, judgedByPoints } from "./guarded.ts";
import { listOwn, type Person } from "./links.ts";
import { type OwnDevice, withId } from "./own_devices.ts";
import type { Survey } from "./survey.ts";
import type { PlannedScene, TuyaScene } from "./types.ts";
import { nameWords, trimmedText } from "./words.ts";

const CONCURRENCY = 6;

interface OwnScene {
  scene: TuyaScene;
  /** As Tuya lists them, if it does. */
  actions: unknown;
}

/** Lists and runs scenes, each time only among those of the person's own homes. */
export class Scenes {
  readonly #api: Api;
  readonly #guard: Guard;

  constructor(api: Api, guard: Guard) {
    this.#api = api;
    this.#guard = guard;
  }

  async list(person: Person, options: CallOptions): Promise<TuyaScene[]> {
    return (await this.#fetch(person, options)).map(({ scene }) => scene);
  }

  async run(person: Person, idOrName: string, options: CallOptions): Promise<TuyaScene> {
    const { scene } = await this.#find(person, idOrName, options);
    await this.#trigger(person, scene, options);
    return scene;
  }

  async plan(survey: Survey, idOrName: string, options: CallOptions): Promise<PlannedScene> {
    const { person } = survey;
    const [{ scene, actions }, devices] = await Promise.all([
      this.#find(person, idOrName, options),
      survey.all(),
    ]);
    const { changes, isReadable } = changesOf(actions, devices);
    const changed = changes.map(({ device }) => device);
    await Promise.all([survey.loadPoints(judgedByPoints(changed)), survey.loadGangNames(changed)]);
    const guarded = changes.filter(({ device, values }) => {
      return this.#guard(survey, device, Object.keys(values));
    });
    return {
      uid: person.uid,
      scene,
      guarded: guarded.map(({ device: { id, name }, values }) => ({ id, name, values })),
      isReadable,
      run: (later = {}) => this.#trigger(person, scene, later),
    };
  }

  async #find(person: Person, idOrName: string, options: CallOptions): Promise<OwnScene> {
    const all = await this.#fetch(person, options);
    const scenes = all.map((own) => own.scene);
    const scene = withId(scenes, idOrName) ?? sceneNamed(String(idOrName), scenes);
    if (!scene.enabled) throw new AgentKitError("scene_disabled", "The scene is disabled");
    return all.find((own) => own.scene === scene)!;
  }

  async #trigger(person: Person, scene: TuyaScene, { signal }: CallOptions): Promise<void> {
    await person.confirmLink({ signal });
    const path = `/v1.0/homes/${pathSegment(scene.homeId)}/scenes/${pathSegment(scene.id)}/trigger`;
    try {
      await this.#api.perform(path, undefined, { signal });
    } catch (error) {
      throw isAgentKitError(error, "permission_denied") ? unknownScene(error) : error;
    }
  }

  async #fetch(person: Person, options?: CallOptions): Promise<OwnScene[]> {
    const homes = await listOwn(this.#api, person, "homes", options);
    const scenes = await mapConcurrent(homes, CONCURRENCY, async (home) => {
      const homeId = trimmedText(home.home_id);
      const path = `/v1.1/homes/${pathSegment(homeId)}/scenes`;
      const listed = await this.#api.list({ path }, options).catch((error) => {
        // A home that the person is a guest of can belong to an account outside the project.
        if (isAgentKitError(error, "permission_denied")) return [];
        throw error;
      });
      return listed.map(({ scene_id, name, enabled, actions }) => ({
        scene: {
          id: trimmedText(scene_id),
          name: trimmedText(name),
          homeId,
          home: trimmedText(home.name),
          enabled: enabled !== false,
        },
        actions,
      }));
    });
    return scenes.flat();
  }
}

function sceneNamed(typed: string, scenes: TuyaScene[]): TuyaScene {
  const bare = (text: string) => nameWords(text).filter((word) => word !== "scene").join(" ");
  const byName = matchName(bare(typed) || typed, scenes, ({ name }) => [bare(name) || name]);
  if (byName.match) return byName.match;
  if (byName.candidates.length === 0) throw unknownScene();
  const { match } = matchName(bare(typed), byName.candidates, ({ name, home }) => [
    bare(`${name} ${home}`),
  ]);
  if (match) return match;
  const candidates = byName.candidates.map(({ id, name, home }) => ({ id, name, home }));
  throw new UnclearName("No one scene clearly has that name", candidates);
}

interface SceneChange {
  device: OwnDevice;
  values: Record<string, unknown>;
}

/** What a scene sets on which device, and whether that is all that it does. */
function changesOf(
  actions: unknown,
  devices: OwnDevice[],
): { changes: SceneChange[]; isReadable: boolean } {
  const changes: SceneChange[] = [];
  if (!Array.isArray(actions) || !actions.every(isRecord)) return { changes, isReadable: false };
  let isReadable = actions.length > 0;
  for (const { action_executor: kind, entity_id: id, executor_property: values } of actions) {
    if (kind === "delay") continue;
    // Anything else, such as another scene or a group, could lead to any device.
    const device = kind === "dpIssue" ? withId(devices, trimmedText(id)) : undefined;
    if (device && isRecord(values)) changes.push({ device, values });
    else isReadable = false;
  }
  return { changes, isReadable };
}

function unknownScene(cause?: unknown): AgentKitError {
  const message = "This person has no scene with that id or name";
  return new AgentKitError("unknown_scene", message, { cause });
}
