export interface ToolInput {
  /** What a shell was told to run. */
  command?: string;
  /** The other arguments, indented if they are JSON. Empty if there are none. */
  rest: string;
}

/** The language of each shell, by the name that DSH or another tool gives its call. */
const SHELLS = new Map([
  ["bash", "bash"],
  ["shell", "bash"],
  ["run_shell_command", "bash"],
  ["execute_command", "bash"],
  ["pwsh", "powershell"],
  ["powershell", "powershell"],
]);

/** Undefined for a tool that is not a shell. */
export function shellLanguage(toolName: string): string | undefined {
  return SHELLS.get(toolName.toLowerCase());
}

export function parseInput(toolName: string, input: string): ToolInput {
  try {
    const parsed: unknown = JSON.parse(input);
    if (shellLanguage(toolName) && parsed instanceof Object && "command" in parsed) {
      const { command, ...others } = parsed;
      const rest = Object.keys(others).length > 0 ? JSON.stringify(others, null, 2) : "";
      if (typeof command === "string") return { command, rest };
    }
    return { rest: JSON.stringify(parsed, null, 2) };
  } catch {
    return { rest: input };
  }
}
