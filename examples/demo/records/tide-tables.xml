<?xml version="1.0" encoding="UTF-8"?>
<record xmlns="http://www.openarchives.org/OAI/2.0/">
  <header>
    <identifier>oai:example.org:tide-tables</identifier>
    <datestamp>2025-09-01</datestamp>
  </header>
  <metadata>
    <oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
               xmlns:dc="http://purl.org/dc/elements/1.1/">
      <dc:title>Tide tables for a model estuary, 2020 to 2024</dc:title>
      <dc:creator>Example Marine Station</dc:creator>
      <dc:subject>tides</dc:subject>
      <dc:subject>estuaries</dc:subject>
      <dc:description>Hourly water levels from three gauges, with gaps marked.</dc:description>
      <dc:date>2025-02-11</dc:date>
      <dc:type>Dataset</dc:type>
      <dc:identifier>https://example.org/items/tide-tables</dc:identifier>
      <dc:language>en</dc:language>
    </oai_dc:dc>
  </metadata>
</record>
