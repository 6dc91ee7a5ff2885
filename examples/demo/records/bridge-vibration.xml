<?xml version="1.0" encoding="UTF-8"?>
<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
           xmlns:dc="http://purl.org/dc/elements/1.1/">
  <dc:title>Vibration of a footbridge under crowds</dc:title>
  <dc:creator>Example Institute of Technology</dc:creator>
  <dc:subject>bridges</dc:subject>
  <dc:subject>structural dynamics</dc:subject>
  <dc:description>Accelerometer traces before and after dampers were fitted.</dc:description>
  <dc:date>2025-08-18</dc:date>
  <dc:type>Dataset</dc:type>
  <dc:identifier>https://example.org/items/bridge-vibration</dc:identifier>
  <dc:language>en</dc:language>
</oai_dc:dc>
