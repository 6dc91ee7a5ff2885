<?xml version="1.0" encoding="UTF-8"?>
<!-- One result for each OAI record that has metadata, in any format. -->
<xsl:stylesheet version="2.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="/">
    <xsl:for-each select="//*:record[*:header][*:metadata/*]">
      <xsl:result-document href="{position()}">
        <xsl:copy-of select="."/>
      </xsl:result-document>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
