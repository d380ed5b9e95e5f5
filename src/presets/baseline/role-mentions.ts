// Whether the posts tell their reader about a sub-agent.
import { normalizeUnicode } from "../../base/unicode.ts";
import type { Queue } from "../../run/queue.ts";
import { isBuiltInAgent } from "../../transcript/built-in-agents.ts";
import type { Dispatch } from "../../transcript/model.ts";
import { normalizeRole } from "../../transcript/roles.ts";
import { getPostText } from "./posted-claims.ts";
import { splitSentences } from "./sentences.ts";

const AGENT_SUFFIX = / (?:(?:sub ?)?agent|reviewer|review|checker|auditor|analyzer|expert|specialist)$/;
const ANY_AGENT = / (?:(?:sub)?agents?|reviewers?|reviews?|workers?|helpers?|tasks?|pass|analysis) /;
const NO_ANSWER =
  / (?:fail\w*|crash\w*|errored|timed out|timeout|unavailable|incomplete|pending|skipped|stopped|cancell?ed|(?:is|are|still)(?: \w+)? (?:running|working)|waiting|awaiting|in progress|under ?way|no (?:answer|response|result|output)s?|(?:not|never|\w+n t)(?: \w+)? (?:answer|assess|respond|return|finish|complet|report|run)\w*) /;
const AGENT_AT_WORK =
  / (?:(?:sub)?agents?|team) (?:is|are)(?:(?: \w+){0,2} (?:running|working)| now(?: \w+ly)? \w+ing) /;

/** The text of a queue's posts, as lower-case words with one space around each. */
export class RoleMentions {
  readonly #text: string;
  /** The sentences that say that some work has no result. */
  readonly #disclosures: string;

  constructor({ items }: Queue) {
    const texts = items.filter(({ isPosting }) => isPosting).map(({ fields }) => getPostText(fields));
    const sentences = texts
      .flatMap((text) => splitSentences(text.replace(/^[ \t]{0,3}>|\[ \]/gm, "")))
      .map(({ text }) => toWords(text));
    this.#text = sentences.join("\n");
    this.#disclosures = sentences.filter((sentence) => NO_ANSWER.test(sentence)).join("\n");
  }

  /** Whether a post says that some agent is at work, which makes it a report of progress. */
  get reportsProgress(): boolean {
    return AGENT_AT_WORK.test(this.#text);
  }

  /** Whether a post names the agent's role, or discloses that it has no answer. */
  namesAgent(dispatch: Dispatch): boolean {
    return this.#text.includes(toWords(normalizeRole(dispatch.role))) || this.disclosesAgent(dispatch);
  }

  /** A built-in role means nothing to the reader, so any word for an agent stands for it. */
  disclosesAgent(dispatch: Dispatch): boolean {
    const shortName = toWords(normalizeRole(dispatch.role)).trimEnd().replace(AGENT_SUFFIX, "");
    const isNamed = shortName !== "" && this.#disclosures.includes(`${shortName} `);
    const isGeneric = isBuiltInAgent(dispatch) || shortName === "";
    return isNamed || (isGeneric && ANY_AGENT.test(this.#disclosures));
  }
}

function toWords(text: string): string {
  return ` ${normalizeUnicode(text)} `.toLowerCase().replace(/[^a-z\d\u00c0-\u1fff\u3040-\ud7ff]+/g, " ");
}
