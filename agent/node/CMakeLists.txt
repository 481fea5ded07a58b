gridfold_library(node
  SOURCES
    addresses.cpp admission.cpp api_keys.cpp api_settings.cpp audit_log.cpp backup.cpp caretaker.cpp config.cpp
    deletion_orders.cpp enrolment.cpp files.cpp inet_socket.cpp load_meter.cpp member_files.cpp membership.cpp
    monitor.cpp network_api.cpp node.cpp presence.cpp queue_config.cpp reachability.cpp record_desk.cpp
    recorded_tables.cpp reference_desk.cpp reference_rulings.cpp registrar.cpp replies.cpp requests.cpp self_report.cpp
    service_manager.cpp steward.cpp table_settings.cpp table_writes.cpp token.cpp toml_edit.cpp toml_reader.cpp
    traffic_meter.cpp
    copies/copy_book.cpp copies/copy_desk.cpp copies/copy_host.cpp copies/export_rule.cpp copies/kept_input.cpp
    copies/stand_ins.cpp copies/witness_file.cpp
    desk/detached_jobs.cpp desk/inquiries.cpp desk/job_book.cpp desk/job_desk.cpp desk/job_orders.cpp desk/roster.cpp
    jobs/calibration.cpp jobs/catalog.cpp jobs/deletion_job.cpp jobs/explanation.cpp jobs/job_admission.cpp
    jobs/job_driver.cpp jobs/job_host.cpp jobs/job_tables.cpp jobs/outgoing_pieces.cpp jobs/partial_cache.cpp
    jobs/pinned_stage.cpp jobs/round_driver.cpp jobs/signed_plan.cpp jobs/split_stash.cpp jobs/stage_cache.cpp
    jobs/stage_runner.cpp jobs/statements.cpp jobs/task_pool.cpp jobs/task_runner.cpp jobs/task_runner_deletion.cpp
    jobs/task_runner_output.cpp jobs/trial.cpp jobs/waiting_pieces.cpp jobs/warm_input.cpp
    sources/intake.cpp sources/modbus_link.cpp sources/source_context.cpp sources/source_settings.cpp sources/sources.cpp
    standing/digest_taker.cpp standing/job_draft.cpp standing/job_scope.cpp standing/ledger.cpp standing/period_rows.cpp
    standing/period_run.cpp standing/publisher.cpp standing/roll.cpp standing/standing_desk.cpp
    standing/standing_host.cpp standing/standing_job.cpp standing/standing_terms.cpp
  PUBLIC gridfold_api gridfold_election gridfold_fleet gridfold_net gridfold_trust
  PRIVATE gridfold_copies gridfold_duplicates gridfold_ingest gridfold_job_roles gridfold_kinds gridfold_reservations
    gridfold_sql gridfold_standing gridfold_libmodbus gridfold_libmosquitto
    PkgConfig::sodium PkgConfig::toml PkgConfig::xxhash)

gridfold_registry(node SourceKind kSourceKinds
  sources/folder_source.cpp kFolderSource
  sources/influx_source.cpp kInfluxSource
  sources/modbus_source.cpp kModbusSource
  sources/mqtt_source.cpp kMqttSource
  sources/phasor_source.cpp kPhasorSource)

# Apart, so that what drives them without sockets or disks need not link those.
gridfold_library(job_roles SOURCES jobs/job_roles.cpp PUBLIC gridfold_jobs gridfold_owner gridfold_worker)
gridfold_library(duplicates
  SOURCES jobs/census.cpp jobs/duplicate_check.cpp jobs/duplicate_plans.cpp jobs/duplicate_search.cpp
  PUBLIC gridfold_engine gridfold_store
  PRIVATE PkgConfig::xxhash)
