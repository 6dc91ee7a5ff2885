<?xml version="1.0" encoding="UTF-8"?>
<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
           xmlns:dc="http://purl.org/dc/elements/1.1/">
  <dc:title>Watermarks in eighteenth-century account books</dc:title>
  <dc:creator>Example University Library</dc:creator>
  <dc:subject>paper</dc:subject>
  <dc:subject>bibliography</dc:subject>
  <dc:description>Tracings and chain-line measurements that help to date loose leaves.</dc:description>
  <dc:date>2021-12-09</dc:date>
  <dc:type>Text</dc:type>
  <dc:identifier>https://example.org/items/paper-watermarks</dc:identifier>
  <dc:language>en</dc:language>
</oai_dc:dc>
