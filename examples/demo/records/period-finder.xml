<?xml version="1.0" encoding="UTF-8"?>
<record xmlns="http://www.openarchives.org/OAI/2.0/">
  <header>
    <identifier>oai:example.org:period-finder</identifier>
    <datestamp>2025-09-01</datestamp>
  </header>
  <metadata>
    <oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
               xmlns:dc="http://purl.org/dc/elements/1.1/">
      <dc:title>A period finder for unevenly sampled light curves</dc:title>
      <dc:creator>Example Observatory</dc:creator>
      <dc:subject>astronomy</dc:subject>
      <dc:subject>time series</dc:subject>
      <dc:description>Reads the "wide" table format, and plots \phi against magnitude.</dc:description>
      <dc:date>2025-01-20</dc:date>
      <dc:type>Software</dc:type>
      <dc:identifier>https://example.org/items/period-finder</dc:identifier>
      <dc:relation>https://example.org/items/variable-stars</dc:relation>
      <dc:language>en</dc:language>
    </oai_dc:dc>
  </metadata>
</record>
