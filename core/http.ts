import { withDeadline } from "./async.ts";
import { requireInteger } from "./checks.ts";
import { AgentKitError, isAgentKitError } from "./errors.ts";
import { retry, retryAfterMs } from "./retry.ts";
import { parseJson } from "./text.ts";

const MAX_REPLY_BYTES = 16 * 1024 * 1024;

/** The last argument of every call that waits on a service. */
export interface CallOptions {
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** The transport options that every client takes. */
export interface HttpOptions {
  /** Sends the requests. Defaults to the global `fetch`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** The limit on each try, the reply's body included. Defaults to 15 seconds. */
  timeoutMs?: number;
}

/** Query or form fields. `undefined` is left out, and an array repeats its name. */
export type Fields = Record<string, string | number | boolean | readonly string[] | undefined>;

/** One request for {@linkcode Http.send}. */
export interface HttpRequest extends CallOptions {
  /** Defaults to `GET`. */
  method?: string;
  /** The address, with no query when `query` is given. */
  url: string;
  /** Appended to `url`. */
  query?: Fields;
  /** Lower-case header names and their values. */
  headers?: Record<string, string>;
  /** A body to send as JSON. */
  json?: unknown;
  /** A body to send form-encoded. */
  form?: Fields;
  /** A body to send as it is. */
  body?: string | Uint8Array<ArrayBuffer>;
  /** Whether sending it twice does no more than sending it once. Defaults to true for `GET`. */
  repeatable?: boolean;
  /** The largest reply accepted. Defaults to 16 MiB. */
  maxBytes?: number;
  /** Whether a 429 is retried here. False suits a service that puts its wait in the body. */
  retryThrottled?: boolean;
  /** Time allowed on top of the client's `timeoutMs`, for a large upload or download. */
  extraMs?: number;
}

/** A reply, read to its end. */
export interface HttpReply {
  /** The HTTP status. */
  status: number;
  /** Whether the status is 2xx. */
  ok: boolean;
  /** The reply's headers. */
  headers: Headers;
  /** The body. */
  text: string;
  /** The body parsed, or `undefined` when it is not JSON. */
  json: unknown;
  /** The wait that `Retry-After` asked for. */
  retryAfterMs?: number;
}

/** What one try came to: a reply, or the reason that there is none. */
interface Outcome {
  reply?: HttpReply;
  cause?: unknown;
}

/**
 * Calls one service: with a timeout, a size cap, and retries only where repeating is safe.
 *
 * @example
 * ```ts
 * import { Http } from "@agentkit/core";
 *
 * // The first try meets an outage.
 * const replies = [new Response(null, { status: 503 }), Response.json({ place: "Depot" })];
 * const http = new Http("Parcels", { fetch: () => Promise.resolve(replies.shift()!) });
 *
 * const { status } = await http.send({ url: "https://parcels.example.com/track/1" });
 * console.log(status); // Prints: 200
 * ```
 */
export class Http {
  readonly #service: string;
  readonly #fetch: NonNullable<HttpOptions["fetch"]>;
  readonly #timeoutMs: number;

  /** `service` names the other end in error messages. */
  constructor(service: string, options: HttpOptions = {}) {
    this.#service = service;
    this.#fetch = options.fetch ?? ((url, init) => fetch(url, init));
    this.#timeoutMs = requireInteger(options.timeoutMs ?? 15_000, "timeoutMs");
  }

  /**
   * Sends a request and returns the reply for the caller to judge. Redirects are not followed.
   *
   * A 429 with a short wait is retried, since a refused request did nothing. After a 5xx or
   * no reply, a repeatable request is retried, and any other throws `outcome_unknown`. A
   * repeatable request that never gets a reply throws `unavailable`.
   */
  async send(request: HttpRequest): Promise<HttpReply> {
    const { method = "GET", repeatable = method === "GET", retryThrottled = true } = request;
    const query = encodeFields(request.query ?? {});
    const url = query ? `${request.url}?${query}` : request.url;
    const init = initOf(request, method, repeatable);

    const shouldRetry = ({ reply, cause }: Outcome) => {
      if (!reply) return repeatable && !isAgentKitError(cause, "reply_too_large");
      if (reply.status === 429) return retryThrottled;
      return repeatable && reply.status >= 500;
    };
    const { reply, cause } = await retry(() => this.#try(url, init, request), {
      shouldRetry,
      waitMs: (outcome) => outcome.reply?.retryAfterMs,
      signal: request.signal,
    });
    if (reply && (repeatable || reply.status < 500)) return reply;

    const problem = `${this.#service} ${reply ? `answered ${reply.status}` : "did not answer"}`;
    if (!repeatable) {
      const message = `${problem}, so the request may or may not have taken effect`;
      throw new AgentKitError("outcome_unknown", message, { cause, status: reply?.status });
    }
    if (isAgentKitError(cause, "reply_too_large")) throw cause;
    throw new AgentKitError("unavailable", problem, { cause });
  }

  async #try(url: string, init: RequestInit, request: HttpRequest): Promise<Outcome> {
    const exchange = async (signal: AbortSignal): Promise<HttpReply> => {
      const send = this.#fetch; // A native fetch refuses to be called as another object's method.
      const response = await send(url, { ...init, signal });
      const text = await readText(response, request.maxBytes);
      const { status, ok, headers } = response;
      const json = parseJson(text);
      return { status, ok, headers, text, json, retryAfterMs: retryAfterMs(headers) };
    };
    const ms = this.#timeoutMs + (request.extraMs ?? 0);
    const late = () => new DOMException(`No reply in ${ms} ms`, "TimeoutError");
    try {
      return { reply: await withDeadline({ ms, late, signal: request.signal }, exchange) };
    } catch (cause) {
      request.signal?.throwIfAborted();
      return { cause };
    }
  }
}

function initOf(request: HttpRequest, method: string, repeatable: boolean): RequestInit {
  // Only a body that is not empty keeps fetch from sending a request again, as told below.
  const needsBody = !repeatable && ["POST", "PUT", "PATCH"].includes(method);
  const { type, body } = contentOf(request, needsBody);
  const headers = headersOf({ ...(type && { "content-type": type }), ...request.headers });
  const init: RequestInit = { method, headers, body, redirect: "manual" };
  if (repeatable) return init;

  // When a reused connection drops, fetch may silently send the request again. Deno's does unless
  // the body is a stream, which a non-empty Blob counts as while keeping its Content-Length.
  // No other runtime gets one, since Node 24.16 never frees a sent Blob or the turn that sent it.
  if (body && "Deno" in globalThis) init.body = new Blob([body]);
  // Bun's does for any method but POST, unless the connection is a new one.
  if (method !== "POST") init.keepalive = false;
  return init;
}

function contentOf(
  { form, json, body }: HttpRequest,
  needsBody: boolean,
): { type?: string; body?: HttpRequest["body"] } {
  if (form) return { type: "application/x-www-form-urlencoded", body: encodeFields(form) };
  if (json === undefined && (body || !needsBody)) return { body };
  return { type: "application/json", body: JSON.stringify(json ?? {}) };
}

function headersOf(fields: Record<string, string>): Headers {
  const headers = new Headers();
  for (const [name, value] of Object.entries(fields)) {
    try {
      headers.set(name, value);
    } catch {
      // The runtime's own error quotes the value, which may be a credential.
      throw new AgentKitError("invalid_header", `Header ${name} has an illegal character`);
    }
  }
  return headers;
}

/** Reads a body as UTF-8. Throws `reply_too_large` past `maxBytes`, 16 MiB by default. */
export async function readText(
  message: Request | Response,
  maxBytes: number = MAX_REPLY_BYTES,
): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  for await (const chunk of message.body ?? []) {
    bytes += chunk.byteLength;
    if (bytes > maxBytes) {
      throw new AgentKitError("reply_too_large", `The body is larger than ${maxBytes} bytes`);
    }
    text += decoder.decode(chunk, { stream: true });
  }
  return text + decoder.decode();
}

/** Returns a base URL option without its trailing slash, or throws a `TypeError`. */
export function requireBaseUrl(value: string, option: string): string {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    throw new TypeError(`Option "${option}" must be an http or https URL`);
  }
  return url.href.replace(/\/$/, "");
}

function encodeFields(fields: Fields): string {
  const encoded = new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) {
    for (const item of [value ?? []].flat()) encoded.append(name, String(item));
  }
  return encoded.toString();
}
