gridfold_library(api
  SOURCES client.cpp endpoints.cpp http.cpp import_url.cpp messages.cpp result_frames.cpp server.cpp socket.cpp
          csv_writer.cpp json_writer.cpp line_writer.cpp printable.cpp result_writer.cpp table_writer.cpp
          text_grid.cpp
  PUBLIC gridfold_columns Threads::Threads
  PRIVATE PkgConfig::utf8proc)
