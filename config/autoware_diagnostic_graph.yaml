# For autoware_diagnostic_graph_aggregator. See docs/integration.md.
# A mode is available only while its unit is OK, so WARN is remapped: otherwise every warning, and
# every frame without a face, would start a minimum-risk manoeuvre.
units:
  - path: /autoware/driver
    type: warn-to-ok
    item: { type: link, link: /autoware/driver/state }

  # ERROR for a critical alert, an inactive monitor, or no message for `timeout` seconds.
  - path: /autoware/driver/state
    type: diag
    node: driver_monitor
    name: driver
    timeout: 2.0
