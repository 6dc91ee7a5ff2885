<?xml version="1.0" encoding="UTF-8"?>
<!-- One result for each live Dublin Core record in an OAI-PMH response. -->
<xsl:stylesheet version="1.0"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common"
    xmlns:oai="http://www.openarchives.org/OAI/2.0/"
    xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
    extension-element-prefixes="exsl">

  <xsl:template match="/">
    <xsl:for-each select="//oai:record[oai:metadata/oai_dc:dc][not(oai:header/@status = 'deleted')]">
      <exsl:document href="{position()}" method="xml" encoding="UTF-8">
        <xsl:copy-of select="."/>
      </exsl:document>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
