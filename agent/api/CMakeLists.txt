gridfold_library(api
  SOURCES client.cpp endpoints.cpp http.cpp import_url.cpp messages.cpp result_frames.cpp server.cpp socket.cpp status_json.cpp
          csv_writer.cpp json_writer.cpp line_writer.cpp printable.cpp result_writer.cpp table_writer.cpp
          base64.cpp text_grid.cpp text_writer.cpp
  PUBLIC gridfold_columns Threads::Threads
  PRIVATE PkgConfig::sodium PkgConfig::utf8proc)
