<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:marc="http://www.loc.gov/MARC21/slim" exclude-result-prefixes="marc">
  <xsl:template match="marc:collection">
    <titles>
      <xsl:for-each select="marc:record">
        <title id="{marc:controlfield[@tag = '001']}">
          <xsl:value-of select="marc:datafield[@tag = '245']/marc:subfield[@code = 'a']"/>
        </title>
      </xsl:for-each>
    </titles>
  </xsl:template>
</xsl:stylesheet>
