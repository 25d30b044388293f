// Finds `new Entity(...)` in code that has not run.
import { Session } from "node:inspector";
import { fileURLToPath } from "node:url";

const construction = (names) => new RegExp(String.raw`\bnew\s+(?:[\w$]+\.)*(?:${names.join("|")})\s*\(`, "g");
const HARMLESS_CALLS = /\bnew\s+[\w$.]+\s*\(|\b(?:if|return|__name|DynamoDBDocument(?:Client)?\.from)\s*\(/g;

// A function that needs no argument, and calls nothing but constructors. Any other might touch real data.
export function isFactory(value, className) {
  if (typeof value !== "function" || value.length > 0) return false;
  const source = Function.prototype.toString.call(value);
  const [match] = source.matchAll(construction([className]));
  if (!match || /^(?:class|async)\b/.test(source)) return false;
  const body = source.slice(source.indexOf("(") + 1);
  return !/[\w$\])]\s*\(/.test(withoutArguments(body, className).replace(HARMLESS_CALLS, ";"));
}

function withoutArguments(source, className) {
  const [match] = source.matchAll(construction([className]));
  if (!match) return source;
  let end = match.index + match[0].length;
  for (let depth = 1; depth > 0; end++) {
    if (end === source.length) return source;
    depth += { "(": 1, ")": -1 }[source[end]] ?? 0;
  }
  return `${source.slice(0, match.index)};${withoutArguments(source.slice(end), className)}`;
}

// Returns a function that lists the project's files with a construction that never ran. V8's coverage tells which.
export function watchConstructions(library, className, isProjectFile) {
  const session = new Session();
  session.connect();
  const ask = (method, parameters) => {
    let answer;
    session.post(method, parameters, (error, result) => (answer = error ?? result));
    if (answer instanceof Error) throw answer;
    return answer;
  };
  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });

  const hasUnrunConstruction = ({ scriptId, functions }, matters) => {
    const source = ask("Debugger.getScriptSource", { scriptId }).scriptSource;
    if (!source.includes(library)) return false;
    const renamed = new RegExp(String.raw`\b${className}(?:\s+as\s+|\s*:\s*)(\w+)\s*[,}]`, "g");
    const names = [className, ...[...source.matchAll(renamed)].map((match) => match[1])];
    const unrun = functions.flatMap(({ ranges }) => ranges.filter(({ count }) => count === 0));
    return [...source.matchAll(construction(names))]
      .filter((match) => matters(source.slice(match.index + match[0].length)))
      .some(({ index }) => unrun.some(({ startOffset, endOffset }) => startOffset <= index && index < endOffset));
  };
  const fileOf = ({ url }) => (url.startsWith("file:") ? fileURLToPath(url) : url);
  return (matters) => {
    const scripts = ask("Profiler.takePreciseCoverage").result.filter((each) => each.url);
    ask("Debugger.enable");
    return scripts.filter((each) => isProjectFile(fileOf(each)) && hasUnrunConstruction(each, matters)).map(fileOf);
  };
}
