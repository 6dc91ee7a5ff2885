<?xml version="1.0" encoding="UTF-8"?>
<record xmlns="http://www.openarchives.org/OAI/2.0/">
  <header>
    <identifier>oai:example.org:canal-maps</identifier>
    <datestamp>2025-09-01</datestamp>
  </header>
  <metadata>
    <oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
               xmlns:dc="http://purl.org/dc/elements/1.1/">
      <dc:title>Survey maps of a canal and its locks</dc:title>
      <dc:creator>Example University Library</dc:creator>
      <dc:subject>maps</dc:subject>
      <dc:subject>canals</dc:subject>
      <dc:description>Twelve sheets, georeferenced.</dc:description>
      <dc:date>1868</dc:date>
      <dc:type>Image</dc:type>
      <dc:identifier>https://example.org/items/canal-maps</dc:identifier>
      <dc:language>en</dc:language>
    </oai_dc:dc>
  </metadata>
</record>
