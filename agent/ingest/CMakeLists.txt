gridfold_library(ingest
  SOURCES
    byte_sources.cpp file_source.cpp import.cpp input.cpp loader.cpp options.cpp preview.cpp text_import.cpp
    cell_values.cpp key_choice.cpp local_clock.cpp sheet.cpp sheet_import.cpp sheet_plan.cpp sheet_survey.cpp
    comtrade_config.cpp comtrade_file.cpp csv_file.cpp csv_head.cpp csv_reader.cpp csv_sheet.cpp datapoint_files.cpp
    point_rows.cpp wide_sheet.cpp
    mqtt_message.cpp phasor_frames.cpp phasor_stream.cpp point_batch.cpp registers.cpp
    reference_column.cpp reference_file.cpp
    json_object.cpp line_protocol.cpp names.cpp numbers.cpp series_limit.cpp stamps.cpp utf8.cpp
  PUBLIC gridfold_store
  PRIVATE PkgConfig::utf8proc PkgConfig::xxhash PkgConfig::zlib Threads::Threads)
