/** The side panel: puts its parts together, and hands each its messages. */

import type { ToPanel } from "../src/chat/messages";
import { ignoreRepeatedInput } from "./activation";
import { Composer } from "./composer";
import { send } from "./dom";
import { Questions } from "./questions";
import { ReviewBar } from "./review";
import { Transcript } from "./transcript";

const transcript = new Transcript();
const composer = new Composer();
const questions = new Questions(() => composer.focus());
const review = new ReviewBar();
document.body.append(transcript.element, questions.element, review.element, composer.element);
ignoreRepeatedInput();

function receive(message: ToPanel): void {
  switch (message.type) {
    case "event":
      transcript.add(message.event);
      break;
    case "history":
      transcript.reset(message.events);
      break;
    case "state":
      transcript.showRunning(message.state.running && message.state.questions.length === 0);
      composer.showState(message.state);
      questions.show(message.state.questions, transcript.isWaitingIn("ask_user"));
      break;
    case "review":
      review.show(message);
      break;
    case "place":
      composer.showPlace(message.label);
      break;
    case "files":
      composer.mentions.offer(message.query, message.files);
      break;
    case "draft":
      composer.offer(message.text);
      break;
    case "focus":
      if (!questions.focus()) composer.focus();
  }
}

window.addEventListener("message", ({ data }: MessageEvent<ToPanel[]>) => data.forEach(receive));
send({ type: "ready" });
