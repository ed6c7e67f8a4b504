display_name: State Extension
type: state

status:
  disable_codecov_badge: true
  class: extension
  stability:
    beta: [extension]

tests:
  # The generated test would write into the package's folder.
  skip_lifecycle: true
