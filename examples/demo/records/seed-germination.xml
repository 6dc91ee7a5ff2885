<?xml version="1.0" encoding="UTF-8"?>
<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
           xmlns:dc="http://purl.org/dc/elements/1.1/">
  <dc:title>Germination of meadow seeds after cold storage</dc:title>
  <dc:creator>Example Herbarium</dc:creator>
  <dc:subject>seeds</dc:subject>
  <dc:subject>conservation</dc:subject>
  <dc:description>Rates for 31 species kept at −20 °C for up to ten years.</dc:description>
  <dc:date>2025-03-05</dc:date>
  <dc:type>Dataset</dc:type>
  <dc:identifier>https://example.org/items/seed-germination</dc:identifier>
  <dc:language>en</dc:language>
</oai_dc:dc>
