<?xml version="1.0" encoding="UTF-8"?>
<record xmlns="http://www.openarchives.org/OAI/2.0/">
  <header>
    <identifier>oai:example.org:dawn-chorus</identifier>
    <datestamp>2025-09-01</datestamp>
  </header>
  <metadata>
    <oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
               xmlns:dc="http://purl.org/dc/elements/1.1/">
      <dc:title>The dawn chorus of an oak wood</dc:title>
      <dc:creator>Example Field Centre</dc:creator>
      <dc:subject>birds</dc:subject>
      <dc:subject>bioacoustics</dc:subject>
      <dc:description>Forty mornings recorded from one spot, April to June.</dc:description>
      <dc:date>2024-07-01</dc:date>
      <dc:type>Sound</dc:type>
      <dc:identifier>https://example.org/items/dawn-chorus</dc:identifier>
      <dc:language>en</dc:language>
    </oai_dc:dc>
  </metadata>
</record>
