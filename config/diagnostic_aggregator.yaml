# For diagnostic_aggregator's aggregator_node. See docs/integration.md.
analyzers:
  ros__parameters:
    path: Cabin
    pub_rate: 2.0
    critical: true # publish a higher level at once
    driver:
      type: diagnostic_aggregator/GenericAnalyzer
      path: Driver
      startswith: ["driver_monitor: driver"]
      timeout: 2.0
    equipment:
      type: diagnostic_aggregator/GenericAnalyzer
      path: Equipment
      regex: ["driver_monitor: (?!driver).*", "driver_(alarm|recorder): .*"]
      timeout: 2.0
