<?xml version="1.0" encoding="UTF-8"?>
<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
           xmlns:dc="http://purl.org/dc/elements/1.1/">
  <dc:title>Tidal mixing in a shallow estuary</dc:title>
  <dc:creator>Example Marine Station</dc:creator>
  <dc:subject>tides</dc:subject>
  <dc:subject>salinity</dc:subject>
  <dc:description>How spring tides break down the layering of fresh and salt water.</dc:description>
  <dc:date>2025-06-30</dc:date>
  <dc:type>Text</dc:type>
  <dc:identifier>https://example.org/items/tidal-mixing</dc:identifier>
  <dc:relation>https://example.org/items/tide-tables</dc:relation>
  <dc:language>en</dc:language>
</oai_dc:dc>
