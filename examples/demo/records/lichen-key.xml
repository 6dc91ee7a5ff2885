<?xml version="1.0" encoding="UTF-8"?>
<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
           xmlns:dc="http://purl.org/dc/elements/1.1/">
  <dc:title>Clé des lichens des vieux murs</dc:title>
  <dc:creator>Example Herbarium</dc:creator>
  <dc:subject>lichens</dc:subject>
  <dc:subject>identification</dc:subject>
  <dc:description>Une clé illustrée de 58 espèces communes sur la pierre calcaire.</dc:description>
  <dc:date>2022</dc:date>
  <dc:type>Text</dc:type>
  <dc:identifier>https://example.org/items/lichen-key</dc:identifier>
  <dc:language>fr</dc:language>
</oai_dc:dc>
