<?xml version="1.0" encoding="UTF-8"?>
<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
           xmlns:dc="http://purl.org/dc/elements/1.1/">
  <dc:title>Carbon &amp; nitrogen in upland soil cores</dc:title>
  <dc:creator>Example Field Centre</dc:creator>
  <dc:subject>soil</dc:subject>
  <dc:subject>peat</dc:subject>
  <dc:description>Cores cut at 5 cm intervals; particles &lt; 2 mm were analysed.</dc:description>
  <dc:date>2023-09-14</dc:date>
  <dc:type>Dataset</dc:type>
  <dc:identifier>https://example.org/items/soil-cores</dc:identifier>
  <dc:language>en</dc:language>
</oai_dc:dc>
