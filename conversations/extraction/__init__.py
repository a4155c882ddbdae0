"""Drawing memories out of a session's turns, with the language model or without one."""
