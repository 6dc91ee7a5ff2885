<?xml version="1.0" encoding="UTF-8"?>
<!-- One result for each live Dublin Core record in an OAI-PMH response. -->
<xsl:stylesheet version="2.0"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:oai="http://www.openarchives.org/OAI/2.0/"
    xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/">

  <xsl:template match="/">
    <xsl:for-each select="//oai:record[oai:metadata/oai_dc:dc][not(oai:header/@status = 'deleted')]">
      <xsl:result-document href="{position()}" method="xml" encoding="UTF-8">
        <xsl:copy-of select="."/>
      </xsl:result-document>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
