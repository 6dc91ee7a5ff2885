<?xml version="1.0" encoding="UTF-8"?>
<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
           xmlns:dc="http://purl.org/dc/elements/1.1/">
  <dc:title>Glass plate negatives of the southern sky</dc:title>
  <dc:creator>Example Observatory</dc:creator>
  <dc:subject>astronomy</dc:subject>
  <dc:subject>photography</dc:subject>
  <dc:description>Scans of 96 plates, with their envelopes.</dc:description>
  <dc:date>circa 1910</dc:date>
  <dc:type>Image</dc:type>
  <dc:identifier>https://example.org/items/glass-plates</dc:identifier>
  <dc:language>en</dc:language>
</oai_dc:dc>
