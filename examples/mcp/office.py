"""An MCP server with two tools, over made-up data. docs/tools.md shows how to configure it.

Run with no arguments, it speaks over standard input and output; with a port, over HTTP.
"""

import sys

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

CALENDAR = {
    "monday": ["09:30 Stand-up", "14:00 Release planning with Ines Okafor"],
    "tuesday": ["11:00 Design review with Tomas Lindqvist"],
    "wednesday": [],
    "thursday": ["10:00 Interview with Mei Tanaka", "16:00 Demo"],
    "friday": ["15:00 Retrospective"],
}
CONTACTS = {
    "Ines Okafor": "ines@example.com, +1 555 0101",
    "Tomas Lindqvist": "tomas@example.com, +1 555 0102",
    "Mei Tanaka": "mei@example.com, +1 555 0103",
}

server = MCPServer("office", log_level="WARNING")


@server.tool()
def check_calendar(day: str) -> str:
    """The appointments on a weekday, such as Tuesday."""
    appointments = CALENDAR.get(day.strip().lower())
    if appointments is None:
        raise ToolError(f"The day must be one of: {', '.join(CALENDAR)}.")
    return "\n".join(appointments) or "No appointments."


@server.tool()
def search_contacts(name: str) -> str:
    """The email address and phone number of everyone whose name holds this text."""
    found = [
        f"{who}: {how}" for who, how in CONTACTS.items() if name.strip().lower() in who.lower()
    ]
    return "\n".join(found) or f"Nobody is called {name}."


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
