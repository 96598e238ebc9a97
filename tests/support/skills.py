"""Installs skills for tests."""


def install(base, place, description="Does a thing.", body="Do it well.", *, text=None):
    """`place` is the skill's folder within the collection of `base`. Returns its SKILL.md."""
    file = base / ".agents" / "skills" / place / "SKILL.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    text = text or f"---\nname: {file.parent.name}\ndescription: {description}\n---\n{body}\n"
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file
