"""Reports for other tools: HTML, JUnit, Markdown and GitHub's annotations."""
