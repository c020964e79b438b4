# Embeds the HTML report's style sheet and scripts, which every report carries inside it.
foreach(asset evidence.css style.css tables.js plot.js groups.js versus.js trends.js pictures.js)
  string(REPLACE "." "_" symbol "html_${asset}")
  embed_file(${symbol} "${PROJECT_SOURCE_DIR}/src/report/html/${asset}")
endforeach()
