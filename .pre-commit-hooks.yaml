- id: odds-verify
  name: odds verify
  description: Check rulebooks, roll tables and printed averages in Markdown.
  entry: odds verify
  language: python
  types: [markdown]
  # A rulebook can be a folder whose chapters depend on each other, and a baseline covers every
  # file, so the hook verifies the paths in `args` whole whenever any Markdown file changes.
  pass_filenames: false
  args: ["."]
