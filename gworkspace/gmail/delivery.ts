/** Hands a prepared message to Gmail, to send or to keep as a draft. */
import { Buffer } from "node:buffer";
import { isAddress } from "../accounts.ts";
import { SCOPE } from "../scopes.ts";
import type { Address } from "../text/addresses.ts";
import { between, compose, type Source } from "./compose.ts";
import { type Mailbox, ME, transferMs } from "./mailbox.ts";
import type { Prepared } from "./outgoing.ts";
import { withName } from "./senders.ts";
import type { MailParties, MailReceipt } from "./types.ts";
import type { WireMessage } from "./wire.ts";

/** A larger message goes to Gmail's upload address, which takes 35 MiB. */
const MAX_JSON_SOURCE = 1_000_000;

export async function sendMail(mailbox: Mailbox, prepared: Prepared): Promise<MailReceipt> {
  const source = await sourceOf(mailbox, prepared);
  const { threadId } = prepared.envelope;
  const request = requestFor("messages/send", source, (raw) => ({ raw, threadId }));
  const sent = await mailbox.post<WireMessage>(SCOPE.sendMail, request);
  return { id: sent.id, threadId: sent.threadId, ...partiesOf(mailbox, prepared) };
}

export async function saveDraft(mailbox: Mailbox, prepared: Prepared): Promise<MailReceipt> {
  const source = await sourceOf(mailbox, prepared);
  const { threadId } = prepared.envelope;
  const request = requestFor("drafts", source, (raw) => ({ message: { raw, threadId } }));
  const draft = await mailbox.post<{ id: string; message: WireMessage }>(SCOPE.draftMail, request);
  return { id: draft.id, threadId: draft.message.threadId, ...partiesOf(mailbox, prepared) };
}

export function partiesOf(mailbox: Mailbox, { envelope, filenames }: Prepared): MailParties {
  const emails = (addresses: Address[]) => addresses.map(({ email }) => email);
  return {
    account: mailbox.address,
    from: envelope.from?.email ?? (isAddress(mailbox.address) ? mailbox.address : undefined),
    to: emails(envelope.to),
    cc: emails(envelope.cc),
    bcc: emails(envelope.bcc),
    leftOut: envelope.leftOut ?? [],
    attachments: filenames,
  };
}

async function sourceOf(mailbox: Mailbox, prepared: Prepared): Promise<Source> {
  const { envelope } = prepared;
  const [from, content] = await Promise.all([
    envelope.from && withName(mailbox, envelope.from),
    prepared.content(mailbox),
  ]);
  return compose({ ...envelope, from }, content);
}

/** `resource` gives the method's JSON: with the source in it, or with none for an upload. */
function requestFor(method: string, source: Source, resource: (raw?: string) => object) {
  const bytes = source.reduce((sum, piece) => sum + piece.length, 0);
  if (bytes <= MAX_JSON_SOURCE) {
    return { path: `${ME}/${method}`, json: resource(Buffer.concat(source).toString("base64url")) };
  }
  const boundary = `upload_${crypto.randomUUID()}`;
  const head = (type: string) => Buffer.from(`Content-Type: ${type}\r\n\r\n`);
  const metadata = [head("application/json"), Buffer.from(JSON.stringify(resource()))];
  const message = [head("message/rfc822"), ...source];
  return {
    path: `/upload${ME}/${method}`,
    query: { uploadType: "multipart" },
    headers: { "content-type": `multipart/related; boundary=${boundary}` },
    body: Buffer.concat(between(boundary, [metadata, message])),
    extraMs: transferMs(bytes),
  };
}
