"""The steps of a scripted task, as the model would ask for them."""


def bash(command, why="It is the next step."):
    return "bash", {"command": command, "why": why}


def read(path):
    return "read", {"path": str(path)}


def write(path, content):
    return "write", {"path": str(path), "content": content, "why": "It needs this text."}


def edit(path, old, new):
    return "edit", {"path": str(path), "old": old, "new": new, "why": "It is wrong."}


def script(model, *turns):
    """Queue an answer for each turn: a step, a list of steps, or the words that end the task."""
    for turn in turns:
        if isinstance(turn, str):
            model.say(turn)
        else:
            model.calls(turn if isinstance(turn, list) else [turn])
