"""The tools with which a task reads, searches and edits the project's files."""
